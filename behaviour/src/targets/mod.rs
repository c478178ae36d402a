//! Which functions to compare: those that changed, and their nearest callers.

mod callers;
mod changes;

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use self::callers::{callers, siblings};
use self::changes::{Located, at_base, changed_definitions, constants, hidden_names, same_shape};
use crate::module::{Definition, Kind};
use crate::project::Side;
use crate::skipped::Skipped;
use crate::sources::Sources;
use crate::types::Function;
use crate::value::{Argument, Call, Value};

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
    pub(crate) all: Vec<Rc<Target>>,
    pub(crate) skipped: Vec<Skipped>,
    /// Functions and classes that the two sides call in different ways. No input may use them.
    pub(crate) reshaped: BTreeSet<String>,
    /// See [`crate::outcome::Equality`].
    pub(crate) hidden: BTreeSet<String>,
}

impl Targets {
    pub(crate) fn find(sources: &Sources<'_>) -> Self {
        let mut targets = Self {
            hidden: hidden_names(sources),
            ..Self::default()
        };
        let changed = changed_definitions(sources);
        let mut all = Vec::new();
        let mut seen = changed.clone();
        let mut pending: VecDeque<_> = (changed.iter())
            .map(|it| (it.clone(), constants(sources, it), 0))
            .collect();
        // The callers of a very large change would not be reached within the limit.
        let most = sources.project.limits.functions * 2;
        while let Some((located, constants, distance)) = pending.pop_front() {
            if all.len() >= most {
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
            let mut next = Vec::new();
            if !is_enough && distance < FARTHEST {
                next = callers;
            }
            if distance == 0 && !sources.language.calls_getters() {
                next.extend(siblings(&located));
            }
            next.retain(|caller| !seen.iter().any(|it| it.is(caller)));
            for caller in next.into_iter().take(MOST_CALLERS) {
                seen.push(caller.clone());
                let own = caller.definition.constants.iter().map(|it| it.0.clone());
                let constants = constants.iter().cloned().chain(own).collect();
                pending.push_back((caller, constants, distance + 1));
            }
            all.extend(target.map(|it| Target { constants, ..it }));
        }
        share_constants(&mut all);
        targets.all = all.into_iter().map(Rc::new).collect();
        targets
    }

    /// Whether the call uses nothing that is new at head, or that means something else there.
    pub(crate) fn suits(&self, call: &Call, target: &Target) -> bool {
        let Some(base) = &target.base else {
            return true;
        };
        let is_reshaped = |value: &Value| match value {
            Value::Made(recipe) => {
                self.reshaped.contains(&recipe.maker.name)
                    || (recipe.steps.iter()).any(|step| self.reshaped.contains(&step.method))
            }
            _ => false,
        };
        let is_new = |(position, argument): (usize, &Argument)| {
            let keyword = argument.keyword.as_deref();
            target.head.index_of(position, keyword).is_some()
                && base.index_of(position, keyword).is_none()
        };
        !call.values().any(|value| value.any(&is_reshaped))
            && !call.arguments.iter().enumerate().any(is_new)
    }

    fn admit(
        &mut self,
        sources: &Sources<'_>,
        located: &Located,
        is_changed: bool,
        has_changed_caller: bool,
    ) -> Option<Target> {
        let definition = &located.definition;
        let is_called =
            || definition.may_be_function && sources.is_called_in_tests(definition.name());
        if definition.kind == Kind::Value && !is_called() {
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
}

/// A caller is found from one changed function, and may reach the others too.
fn share_constants(targets: &mut [Target]) {
    let changed = targets.iter().filter(|target| target.is_changed);
    let mut shared: Vec<Value> = Vec::new();
    for constant in changed.flat_map(|target| &target.constants) {
        if shared.len() < 40 && !shared.contains(constant) {
            shared.push(constant.clone());
        }
    }
    for target in targets.iter_mut().filter(|target| target.is_entry) {
        target.constants.extend_from_slice(&shared);
    }
}

fn is_tested(sources: &Sources<'_>, definition: &Definition) -> bool {
    let name = definition.called_as();
    // A test reaches an operator or a trait's method without its name.
    let is_implicit = name.starts_with("__") || definition.implements.is_some();
    let owner = definition.owner().last().filter(|_| is_implicit);
    sources.uses_in_tests(owner.map_or(name, String::as_str)) > 0
}
