//! The robots.txt matcher.

use mannerly_core::robots::{self, Agent, Compiler, Rules, Verdict};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};

#[pyclass(frozen, module = "mannerly")]
pub struct Robots {
    compiled: Box<[u8]>,
}

#[derive(FromPyObject)]
enum Content {
    Bytes(PyBackedBytes),
    Text(PyBackedStr),
}

#[pymethods]
impl Robots {
    #[new]
    #[pyo3(signature = (content, agent, *, former_names = Vec::new(), both_groups = false))]
    fn new(content: Content, agent: &str, former_names: Vec<String>, both_groups: bool) -> Self {
        let bytes = match &content {
            Content::Bytes(bytes) => &**bytes,
            Content::Text(text) => text.as_bytes(),
        };
        let former_names = former_names.join(" ");
        let agent = Agent::new(agent).former_names(&former_names).both_groups(both_groups);
        let mut buffer = vec![0; robots::buffer_size(bytes.len())];
        let mut compiler = Compiler::new(agent, &mut buffer);
        compiler.push(bytes);
        Self { compiled: compiler.finish().as_bytes().into() }
    }

    #[pyo3(signature = (url, /))]
    fn allowed(&self, url: &str) -> bool {
        self.check(url).allowed()
    }

    #[pyo3(signature = (url, /))]
    fn rule(&self, url: &str) -> Option<String> {
        self.check(url).rule().map(|rule| rule.to_string())
    }

    #[getter]
    fn crawl_delay(&self) -> Option<f64> {
        Rules::from_bytes(&self.compiled).crawl_delay().map(|delay| delay.as_secs_f64())
    }
}

impl Robots {
    fn check(&self, url: &str) -> Verdict<'_> {
        let url = url.split_once('#').map_or(url, |(url, _)| url);
        let is_mark = |byte| byte == b'/' || byte == b'?';
        let (scheme, rest) = url.split_at(url.bytes().position(is_mark).unwrap_or(0));
        let path = match rest.strip_prefix("//").filter(|_| scheme.ends_with(':')) {
            Some(rest) => &rest[rest.bytes().position(is_mark).unwrap_or(rest.len())..],
            None => url,
        };
        let rules = Rules::from_bytes(&self.compiled);
        if path.starts_with('/') { rules.check(path) } else { rules.check(&format!("/{path}")) }
    }
}
