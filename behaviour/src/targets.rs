//! Which functions to compare: those that changed, and their nearest callers.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use crate::comparison::Skipped;
use crate::project::{Side, Sources, has_word};
use crate::source::{Definition, Kind, Module, TypeBody};
use crate::types::{Function, Resolver};
use crate::value::Value;

/// How many callers of one function are followed, and how far up.
const MOST_CALLERS: usize = 8;
const FARTHEST: usize = 8;

pub(crate) struct Target {
    pub(crate) head: Function,
    /// `None` for a function that is new, or whose parameters changed.
    pub(crate) base: Option<Function>,
    /// It changed itself, and is not just a caller.
    pub(crate) is_changed: bool,
    /// Code outside the project, or a test, calls it: any input is one that it could meet.
    pub(crate) is_entry: bool,
    /// The literals of the changed code that it reaches. Those on changed lines stand many times.
    pub(crate) constants: Vec<Value>,
}

#[derive(Default)]
pub(crate) struct Targets {
    /// The changed functions, then their callers, the nearest first.
    pub(crate) all: Vec<Target>,
    pub(crate) skipped: Vec<Skipped>,
    /// Functions and classes that the two sides call in different ways. No input may use them.
    pub(crate) reshaped: BTreeSet<String>,
    /// See [`crate::outcome::Equality`].
    pub(crate) hidden: BTreeSet<String>,
}

#[derive(Clone)]
struct Located {
    module: Rc<Module>,
    definition: Rc<Definition>,
}

impl Located {
    fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.definition, &other.definition)
    }

    fn function(&self, sources: &Sources<'_>, side: Side) -> Function {
        let module = &self.module;
        let resolver = Resolver {
            sources,
            side,
            module,
        };
        resolver.function(&self.definition)
    }
}

impl Targets {
    pub(crate) fn find(sources: &Sources<'_>) -> Self {
        let mut targets = Self {
            hidden: hidden_names(sources),
            ..Self::default()
        };
        let changed = changed_definitions(sources);
        let mut seen = changed.clone();
        let mut pending: VecDeque<_> = (changed.iter())
            .map(|it| (it.clone(), constants(sources, it), 0))
            .collect();
        // The callers of a very large change would not be reached within the limit.
        let most = sources.project.limits.functions * 4;
        while let Some((located, constants, distance)) = pending.pop_front() {
            if targets.all.len() >= most {
                targets.skip_for_limit(sources, &located, distance);
                continue;
            }
            let callers = callers(sources, &located);
            let has_changed_caller = callers.iter().any(|it| changed.iter().any(|c| c.is(it)));
            let target = targets.admit(sources, &located, distance == 0, has_changed_caller);
            // Tests that call it by name supply inputs, so nothing further up would add to them.
            let is_enough = target.as_ref().is_some_and(|it| {
                it.is_entry && it.base.is_some() && is_tested(sources, &located.definition)
            });
            let mut next = siblings(&located, distance);
            if !is_enough && distance < FARTHEST {
                next.splice(0..0, callers);
            }
            next.retain(|caller| !seen.iter().any(|it| it.is(caller)));
            for caller in next.into_iter().take(MOST_CALLERS) {
                seen.push(caller.clone());
                let own = caller.definition.constants.iter().map(|it| it.0.clone());
                let constants = constants.iter().cloned().chain(own).collect();
                pending.push_back((caller, constants, distance + 1));
            }
            targets
                .all
                .extend(target.map(|it| Target { constants, ..it }));
        }
        targets.share_constants();
        targets
    }

    fn admit(
        &mut self,
        sources: &Sources<'_>,
        located: &Located,
        is_changed: bool,
        has_changed_caller: bool,
    ) -> Option<Target> {
        let definition = &located.definition;
        if definition.kind == Kind::Value {
            return None;
        }
        let head = located.function(sources, Side::Head);
        let old = at_base(sources, located).map(|it| it.function(sources, Side::Base));
        let is_public = sources.language.is_public(sources, &head);
        let is_tested = is_tested(sources, definition);
        // A name without an underscore does not make a helper part of the interface.
        let is_helper = has_changed_caller && !(is_public && is_tested);
        let base = old.clone().filter(|old| same_shape(sources, old, &head));
        let reason = if base.is_none() {
            Some("its parameters or its result type changed")
        } else if is_changed && is_helper {
            Some("it is a helper that changed together with its callers")
        } else {
            None
        };
        if reason.is_some() {
            self.reshaped.insert(definition.called_as().to_owned());
        }
        if let Some(reason) = reason.or(definition.obstacle)
            && is_changed
            && old.is_some()
        {
            self.skipped.push(Skipped::new(sources, &head, reason));
        }
        let is_entry = (is_public || is_tested) && !is_helper;
        let is_callable = definition.obstacle.is_none()
            && old.is_none_or(|old| old.definition.obstacle.is_none());
        (is_callable && (is_changed || is_entry)).then(|| Target {
            head,
            base: base.filter(|_| reason.is_none()),
            is_changed,
            is_entry,
            constants: Vec::new(),
        })
    }

    fn skip_for_limit(&mut self, sources: &Sources<'_>, located: &Located, distance: usize) {
        let is_function = located.definition.kind != Kind::Value;
        if distance == 0 && is_function && at_base(sources, located).is_some() {
            let function = located.function(sources, Side::Head);
            self.skipped.push(Skipped::over_limit(sources, &function));
        }
    }

    /// A caller is found from one changed function, and may reach the others too.
    fn share_constants(&mut self) {
        let changed = self.all.iter().filter(|target| target.is_changed);
        let mut shared: Vec<Value> = Vec::new();
        for constant in changed.flat_map(|target| &target.constants) {
            if shared.len() < 40 && !shared.contains(constant) {
                shared.push(constant.clone());
            }
        }
        for target in self.all.iter_mut().filter(|target| target.is_entry) {
            target.constants.extend_from_slice(&shared);
        }
    }
}

fn definitions(module: Rc<Module>) -> impl Iterator<Item = Located> {
    let definitions = module.definitions.clone().into_iter();
    definitions.filter_map(move |definition| {
        let holds = module
            .find(&definition)
            .is_some_and(|it| Rc::ptr_eq(it, &definition));
        holds.then(|| Located {
            module: Rc::clone(&module),
            definition,
        })
    })
}

fn changed_definitions(sources: &Sources<'_>) -> Vec<Located> {
    let modules = sources.changed_paths();
    let modules = modules.filter_map(|path| sources.module(Side::Head, path));
    let mut changed: Vec<_> = modules.flat_map(definitions).collect();
    changed.retain(|new| {
        at_base(sources, new)
            .is_none_or(|old| old.definition.fingerprint != new.definition.fingerprint)
    });
    changed
}

/// The same definition at base: in the same file, or in the one file that it moved from.
fn at_base(sources: &Sources<'_>, new: &Located) -> Option<Located> {
    let find = |side: Side, path: &str| {
        let module = sources.module(side, path)?;
        let definition = Rc::clone(module.find(&new.definition)?);
        Some(Located { module, definition })
    };
    find(Side::Base, &new.module.path).or_else(|| {
        let mut moved = (sources.changed_paths())
            .filter(|path| find(Side::Head, path).is_none())
            .filter_map(|path| find(Side::Base, path));
        moved.next().filter(|_| moved.next().is_none())
    })
}

/// Whether a call that is written for one side means the same on the other.
fn same_shape(sources: &Sources<'_>, old: &Function, new: &Function) -> bool {
    let (before, after) = (&old.definition, &new.definition);
    let is_moved = |(index, parameter): (usize, &crate::source::Parameter)| {
        let position = after
            .parameters
            .iter()
            .position(|it| it.name == parameter.name);
        position.is_some_and(|position| position != index) && !parameter.is_keyword_only
    };
    let Some(added) = after.parameters.get(before.parameters.len()..) else {
        return false;
    };
    if before.kind != after.kind
        || before.is_async != after.is_async
        || before.parameters.iter().enumerate().any(is_moved)
        || added.iter().any(|it| it.default.is_none())
    {
        return false;
    }
    let types = |function: &Function, side: Side| {
        let module = &function.module;
        let resolver = Resolver {
            sources,
            side,
            module,
        };
        let returns = resolver.resolve(&function.definition.returns);
        let all = function
            .parameters
            .iter()
            .chain([&function.receiver, &returns]);
        all.map(|it| it.summary()).collect::<Vec<_>>()
    };
    !sources.language.is_compiled() || types(old, Side::Base) == types(new, Side::Head)
}

/// The definitions at head that use this one's name: in its own file first, the public ones first.
fn callers(sources: &Sources<'_>, callee: &Located) -> Vec<Located> {
    let name = callee.definition.called_as();
    let home = callee.module.path.as_str();
    let can_see = |path: &str| {
        path == home
            || callee.definition.is_public
            || sources.language.shares_names(path, home)
            || {
                // Python and Rust let other files of the project use a private name, if they import it.
                let text = sources.text(Side::Head, path).unwrap_or_default();
                has_word(&text, crate::project::stem(home)) || text.contains("use super::")
            }
    };
    let mut callers: Vec<_> = (sources.product_paths())
        .filter(|path| {
            sources
                .text(Side::Head, path)
                .is_some_and(|it| has_word(&it, name))
        })
        .filter(|path| can_see(path))
        .take(50)
        .filter_map(|path| sources.module(Side::Head, path))
        .flat_map(definitions)
        .filter(|it| it.definition.identifiers.contains(name) && it.definition.name() != name)
        .collect();
    // An object literal names its own methods.
    callers.retain(|it| it.definition.names != callee.definition.owner());
    callers.sort_by_key(|it| (it.module.path != home, !it.definition.is_public));
    callers
}

/// The methods without parameters of a changed method's class: they show what it did to the object.
fn siblings(changed: &Located, distance: usize) -> Vec<Located> {
    let definition = &changed.definition;
    if distance > 0 || !matches!(definition.kind, Kind::Method | Kind::Constructor) {
        return Vec::new();
    }
    let is_observer = |other: &Definition| {
        other.has_receiver()
            && other.is_public
            && other.owner() == definition.owner()
            && (other.parameters.is_empty() || definition.kind == Kind::Constructor)
    };
    let all = definitions(Rc::clone(&changed.module));
    all.filter(|it| is_observer(&it.definition))
        .take(4)
        .collect()
}

fn is_tested(sources: &Sources<'_>, definition: &Definition) -> bool {
    !sources.tests_using(&[definition.called_as()]).is_empty()
}

/// The literals of both versions, and of the constants and helpers in the same file that they use.
fn constants(sources: &Sources<'_>, new: &Located) -> Vec<Value> {
    const WEIGHT_OF_CHANGED: usize = 4;
    let old = at_base(sources, new);
    let mut constants = Vec::new();
    let sides = [(Some(new), old.as_ref()), (old.as_ref(), Some(new))];
    for (located, other) in sides {
        let Some(Located { module, definition }) = located else {
            continue;
        };
        let other = other.map_or("", |it| &it.module.text[it.definition.span.clone()]);
        for (value, offset) in definition.constants.iter().take(200) {
            let is_kept = other.contains(module.line_at(*offset));
            let weight = if is_kept { 1 } else { WEIGHT_OF_CHANGED };
            constants.extend(std::iter::repeat_n(value.clone(), weight));
        }
        let used = module.definitions.iter().filter(|it| {
            it.name() != definition.name() && definition.identifiers.contains(it.name())
        });
        let used = used.flat_map(|it| it.constants.iter().take(40));
        constants.extend(used.map(|(value, _)| value.clone()).take(100));
    }
    constants
}

/// Private fields, and the types that are not declared alike on both sides.
fn hidden_names(sources: &Sources<'_>) -> BTreeSet<String> {
    let modules = |side| {
        let paths = sources.changed_paths();
        paths.filter_map(move |path| sources.module(side, path))
    };
    let mut hidden = BTreeSet::new();
    for (side, other) in [(Side::Base, Side::Head), (Side::Head, Side::Base)] {
        let others: Vec<_> = modules(other).collect();
        for module in modules(side) {
            hidden.extend(module.private_fields.iter().cloned());
            for declaration in &module.types {
                let mut twins = others.iter().flat_map(|module| &module.types);
                if twins.any(|it| it.name == declaration.name && it.body == declaration.body) {
                    continue;
                }
                hidden.insert(declaration.name.clone());
                // A member of an enum prints as its own name alone.
                if let TypeBody::Members(members) | TypeBody::Variants(members) = &declaration.body
                {
                    let names = members.iter().filter_map(|it| {
                        let name = it.rsplit("::").next()?;
                        name.split(['(', '{', ' ']).next()
                    });
                    hidden.extend(names.map(str::to_owned));
                }
            }
        }
    }
    hidden
}
