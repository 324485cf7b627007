//! The names under which ci-operator reports its steps as test cases.

use crate::Phase;

/// What a case in ci-operator's report stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperatorCase<'a> {
    /// A step of a multi-stage test.
    Step {
        /// The test.
        target: &'a str,
        /// The step.
        name: &'a str,
    },
    /// A phase of a multi-stage test, which repeats what its steps said.
    Phase(Phase),
    /// A whole multi-stage test.
    Target,
    /// Anything else, such as a build or an import.
    Other,
}

impl<'a> OperatorCase<'a> {
    /// The name of the report.
    pub const FILE: &'static str = "junit_operator.xml";

    /// Reads the name of a case.
    pub fn of(case: &'a str) -> OperatorCase<'a> {
        let Some(rest) = case.strip_prefix("Run multi-stage test ") else {
            return OperatorCase::Other;
        };
        match (rest, rest.split_once(" - ")) {
            ("pre phase", _) => OperatorCase::Phase(Phase::Pre),
            ("test phase", _) => OperatorCase::Phase(Phase::Test),
            ("post phase", _) => OperatorCase::Phase(Phase::Post),
            (_, None) => OperatorCase::Target,
            (_, Some((target, rest))) => {
                let pod = rest.split_once(" container ").map_or(rest, |(pod, _)| pod);
                OperatorCase::Step { target, name: OperatorCase::step_in(target, pod) }
            }
        }
    }

    /// The name of the step that ran in `pod`, which is called `<target>-<step>`.
    pub fn step_in(target: &str, pod: &'a str) -> &'a str {
        pod.strip_prefix(target).and_then(|rest| rest.strip_prefix('-')).unwrap_or(pod)
    }
}
