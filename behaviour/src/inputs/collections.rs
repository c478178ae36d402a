//! The neighbours of a list, a map or an object.

use super::Generator;
use super::places::{Place, is_row};
use crate::types::{FieldType, Shape, Type};
use crate::value::{Recipe, Value};

const LONGEST_LIST: usize = 120;
const MOST_STEPS: usize = 24;

impl Generator<'_> {
    pub(super) fn other_collection(
        &mut self,
        value: &Value,
        place: &Place,
        declared: &Type,
    ) -> Option<Value> {
        Some(match (value, &declared.shape) {
            (_, Shape::Tuple(_)) => return None,
            (Value::List(items), _) if !is_row(items, place) || self.has_many_lengths(place) => {
                Value::List(self.other_items(items, place, declared)?)
            }
            (Value::Tuple(items), _) if self.has_many_lengths(place) => {
                Value::Tuple(self.other_items(items, place, declared)?)
            }
            (Value::Set(items), _) => Value::Set(self.other_items(items, place, declared)?),
            (Value::Map(entries), Shape::Map(key, value)) => {
                let mut entries = entries.clone();
                let key = self.sample(key);
                let key = key.filter(|key| entries.iter().all(|it| it.0 != *key));
                match key.zip(self.sample(value)).filter(|_| self.rng.bool()) {
                    Some(entry) => entries.push(entry),
                    None => drop(entries.pop()),
                }
                Value::Map(entries)
            }
            (Value::Map(entries), _) => match self.seen_at(&place.path)? {
                Value::Map(others) => Value::Map(self.mixed(entries, others)),
                _ => return None,
            },
            (Value::Object { name, fields }, shape) => {
                let fields = match (shape, self.seen_at(&place.path)) {
                    (Shape::Fields(types), _) if self.is_compiled || self.rng.bool() => {
                        self.with_other_option(fields, types)?
                    }
                    (_, Some(Value::Object { fields: others, .. })) => self.mixed(fields, others),
                    _ => return None,
                };
                let name = name.clone();
                Value::Object { name, fields }
            }
            (Value::Made(recipe), _) => {
                Value::Made(Box::new(self.other_steps(recipe, place, declared)?))
            }
            _ => return None,
        })
    }

    /// Whether the tests show that the length of what stands here is free.
    fn has_many_lengths(&self, place: &Place) -> bool {
        let seen = self.seen(&place.path).iter();
        let mut lengths = seen.filter_map(Value::sequence).map(<[Value]>::len);
        let first = lengths.next();
        lengths.any(|length| Some(length) != first)
    }

    fn other_items(
        &mut self,
        items: &[Value],
        place: &Place,
        declared: &Type,
    ) -> Option<Vec<Value>> {
        let mut items = items.to_vec();
        let place = Place {
            path: format!("{}[]", place.path),
            declared: declared.item(0),
        };
        let item = (self.rng.choice(&items).cloned())
            .or_else(|| self.seen_at(&place.path))
            .or_else(|| self.sample(&place.declared))?;
        let at = self.rng.usize(..=items.len());
        match self.rng.u8(..13) {
            0 => items.clear(),
            1 => items = vec![item],
            2 => items.truncate(at),
            3 => self.rng.shuffle(&mut items),
            4 => items.reverse(),
            5 => items.insert(at, item),
            6 if at < items.len() => drop(items.remove(at)),
            7 => {
                let length = usize::try_from(self.numbers.whole(&mut self.rng)).unwrap_or(0);
                items.resize(length.min(LONGEST_LIST), item);
            }
            8 if items.len() < LONGEST_LIST / 2 => items.extend(items.clone()),
            _ => {
                let other = self.other_value(&item, &place, &[]);
                items.insert(at, other.unwrap_or(item));
            }
        }
        Some(items)
    }

    /// Options that the tests pass one at a time are tried together, and keys in another order.
    fn mixed<K: Clone + PartialEq>(
        &mut self,
        entries: &[(K, Value)],
        mut others: Vec<(K, Value)>,
    ) -> Vec<(K, Value)> {
        others.retain(|other| entries.iter().all(|entry| entry.0 != other.0));
        let mut all = [entries.to_vec(), others].concat();
        if self.rng.u8(..4) == 0 {
            all.reverse();
        }
        all
    }

    /// With one optional field more, or one less.
    fn with_other_option(
        &mut self,
        fields: &[(String, Value)],
        types: &[FieldType],
    ) -> Option<Vec<(String, Value)>> {
        let chosen = self.rng.choice(types).filter(|it| it.is_optional)?;
        let mut others = fields.to_vec();
        others.retain(|(name, _)| *name != chosen.name);
        if others.len() == fields.len() {
            others.push((chosen.name.clone(), self.sample(&chosen.declared)?));
            others.sort_by_key(|(name, _)| types.iter().position(|it| it.name == *name));
        }
        Some(others)
    }

    /// With one of the calls that were made on the object added, dropped or moved.
    fn other_steps(&mut self, recipe: &Recipe, place: &Place, declared: &Type) -> Option<Recipe> {
        let step = match (&declared.shape, self.seen_at(&place.path)) {
            (Shape::Made(maker), _) if self.rng.bool() => self.sample_step(maker),
            (_, Some(Value::Made(other))) if other.maker == recipe.maker && self.rng.bool() => {
                self.rng.choice(other.steps)
            }
            _ => self.rng.choice(&recipe.steps).cloned(),
        };
        let step = step?;
        let mut recipe = recipe.clone();
        let steps = &mut recipe.steps;
        let at = self.rng.usize(..=steps.len());
        match self.rng.u8(..6) {
            0 => steps.truncate(at),
            1 if at < steps.len() => drop(steps.remove(at)),
            2 => steps.push(step),
            _ => steps.insert(at, step),
        }
        steps.truncate(MOST_STEPS);
        Some(recipe)
    }
}
