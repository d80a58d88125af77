//! Our matcher and its peers behind one trait, each in its best configuration.

use std::cell::RefCell;

use mannerly_core::robots::{Agent, Compiler, MAX_BYTES, Rules, buffer_size};

use crate::workload::AGENT;

/// One library's ready-to-match form of a file.
pub trait Matcher<'f>: Sized {
    /// The library, as the tables name it.
    const NAME: &'static str;

    /// `None` if the library rejects the file.
    fn compile(file: &'f str) -> Option<Self>;

    /// Whether [`AGENT`] may fetch the path.
    fn allows(&self, path: &str) -> bool;
}

/// Our compiled bytes. Compiling reuses one lent buffer, and pays for a copy into an allocation of its own.
pub struct Mannerly(pub Box<[u8]>);

impl Matcher<'_> for Mannerly {
    const NAME: &'static str = "mannerly";

    fn compile(file: &str) -> Option<Self> {
        thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; buffer_size(MAX_BYTES)]));
        BUFFER.with_borrow_mut(|buffer| {
            let mut compiler = Compiler::new(Agent::new(AGENT), buffer);
            compiler.push(file.as_bytes());
            Some(Self(compiler.finish().as_bytes().into()))
        })
    }

    fn allows(&self, path: &str) -> bool {
        Rules::from_bytes(&self.0).check(path).allowed()
    }
}

impl<'f> Matcher<'f> for fast_robots::RobotsTxt<'f> {
    const NAME: &'static str = "fast-robots, no index";

    fn compile(file: &'f str) -> Option<Self> {
        Some(Self::parse(file))
    }

    fn allows(&self, path: &str) -> bool {
        self.is_allowed(AGENT, path)
    }
}

impl<'f> Matcher<'f> for fast_robots::RobotsMatcher<'f> {
    const NAME: &'static str = "fast-robots, matcher";

    /// Leaks the parsed file, which the matcher borrows.
    fn compile(file: &'f str) -> Option<Self> {
        Some(Box::leak(Box::new(fast_robots::RobotsTxt::parse(file))).matcher())
    }

    fn allows(&self, path: &str) -> bool {
        self.is_allowed(AGENT, path)
    }
}

impl Matcher<'_> for robotxt::Robots {
    const NAME: &'static str = "robotxt";

    fn compile(file: &str) -> Option<Self> {
        Some(Self::parse(file.as_bytes(), AGENT))
    }

    fn allows(&self, path: &str) -> bool {
        self.is_allowed(path)
    }
}

impl Matcher<'_> for texting_robots::Robot {
    const NAME: &'static str = "texting_robots";

    fn compile(file: &str) -> Option<Self> {
        Self::new(AGENT, file.as_bytes()).ok()
    }

    fn allows(&self, path: &str) -> bool {
        self.allowed(path)
    }
}
