//! JavaScript literals as JSON values. Nothing is run: any other expression becomes null.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::Allowance;

const MAX_DEPTH: usize = 128;

/// Every object and list that a script assigns, passes or returns, and every string that it passes.
pub(super) fn all(script: &str, allowance: &mut Allowance) -> Vec<Value> {
    let mut parser = Parser { rest: script, arguments: HashMap::new(), allowance };
    if let Some(returned) = parser.called_function() {
        return vec![returned];
    }
    parser.rest = script;
    let mut found = Vec::new();
    while let Some(at) = parser.rest.find(['{', '[', '"', '\'']) {
        let before = script[..script.len() - parser.rest.len() + at].trim_end();
        parser.rest = &parser.rest[at..];
        let is_value = match parser.rest.starts_with(['{', '[']) {
            true => before.is_empty() || before.ends_with(['=', '(', ',', ':', '|']),
            false => before.ends_with(['(', '=']),
        };
        let start = parser.rest;
        found.extend(is_value.then(|| parser.value(0)).flatten());
        // After a failure the search goes on from where it was noticed, so that the time stays linear.
        if parser.rest.len() == start.len() {
            parser.rest = &start[1..];
        }
    }
    found
}

struct Parser<'a, 'b> {
    rest: &'a str,
    arguments: HashMap<&'a str, Value>,
    allowance: &'b mut Allowance,
}

impl<'a> Parser<'a, '_> {
    /// `(function(a,b){return {price:a}}(5,"x"))`, as Nuxt 2 writes its state to name each value once.
    fn called_function(&mut self) -> Option<Value> {
        let (_, function) = self.rest.split_once("(function(").filter(|(before, _)| before.len() < 100)?;
        let (names, body) = function.split_once(')')?;
        let returned = &body[body.find("return {")? + "return".len()..];
        self.rest = returned;
        self.value(0)?;
        self.rest = self.rest.trim_start_matches([';', '}', ')', ' ', '\n']).strip_prefix('(')?;
        let values = self.list(')', 0)?;
        self.arguments = names.split(',').map(str::trim).zip(values).collect();
        self.rest = returned;
        self.value(0)
    }

    fn eat(&mut self, sign: char) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return,
            };
            self.rest = self.rest.split_once(end).map_or("", |(_, after)| after);
        }
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH || !self.allowance.spend(1) {
            return None;
        }
        if self.eat('{') {
            self.object(depth).map(Value::Object)
        } else if self.eat('[') {
            self.list(']', depth).map(Value::Array)
        } else if self.rest.starts_with(['"', '\'']) {
            self.string().map(Value::String)
        } else {
            self.expression()
        }
    }

    /// A value inside an object or list, where a literal may be only the start of an expression.
    fn member(&mut self, depth: usize) -> Option<Value> {
        let value = self.value(depth + 1)?;
        self.skip_blanks();
        if self.rest.starts_with([',', '}', ']', ')']) {
            Some(value)
        } else {
            self.expression().map(|_| Value::Null)
        }
    }

    fn object(&mut self, depth: usize) -> Option<Map<String, Value>> {
        let mut fields = Map::new();
        while !self.eat('}') {
            let key = if self.rest.starts_with(['"', '\'']) { self.string()? } else { self.word()?.into() };
            let value =
                if self.eat(':') { self.member(depth)? } else { self.expression().map(|_| Value::Null)? };
            fields.insert(key, value);
            self.eat(',');
        }
        Some(fields)
    }

    fn list(&mut self, closer: char, depth: usize) -> Option<Vec<Value>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            items.push(self.member(depth)?);
            if !self.eat(',') && !self.rest.starts_with(closer) {
                return None;
            }
        }
        Some(items)
    }

    fn word(&mut self) -> Option<&'a str> {
        let word;
        (word, self.rest) =
            self.rest.split_at(self.rest.find(|c: char| !c.is_alphanumeric() && !"_$".contains(c))?);
        Some(word).filter(|word| !word.is_empty())
    }

    fn string(&mut self) -> Option<String> {
        let mut chars = self.rest.chars();
        let (quote, mut text) = (chars.next()?, String::new());
        let is_closed = loop {
            match chars.next() {
                None | Some('\n') => break false,
                Some('\\') => match chars.next() {
                    Some(kind @ ('u' | 'x')) => {
                        let digits: String = chars.by_ref().take(if kind == 'u' { 4 } else { 2 }).collect();
                        // Half of a surrogate pair is no character. Such pairs are emoji, and are left out.
                        text.extend(u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32));
                    }
                    Some('n') => text.push('\n'),
                    Some('r' | 't') => text.push(' '),
                    other => text.extend(other),
                },
                Some(c) if c == quote => break true,
                Some(c) => text.push(c),
            }
        };
        self.rest = chars.as_str();
        is_closed.then_some(text)
    }

    /// Passes code up to the comma or bracket that ends it.
    fn expression(&mut self) -> Option<Value> {
        let (start, mut open) = (self.rest, 0_usize);
        loop {
            let at = self
                .rest
                .find([',', ';', '{', '}', '[', ']', '(', ')', '"', '\''])
                .unwrap_or(self.rest.len());
            self.rest = &self.rest[at..];
            match self.rest.bytes().next()? {
                b'"' | b'\'' => {
                    self.string()?;
                    continue;
                }
                b'{' | b'[' | b'(' => open += 1,
                b';' if open == 0 => return None,
                _ if open == 0 => break,
                b',' | b';' => {}
                _ => open -= 1,
            }
            self.rest = &self.rest[1..];
        }
        Some(match start[..start.len() - self.rest.len()].trim() {
            "true" | "!0" => true.into(),
            "false" | "!1" => false.into(),
            name if self.arguments.contains_key(name) => self.allowance.copy(&self.arguments[name]),
            fraction if fraction.starts_with('.') => {
                format!("0{fraction}").parse().map_or(Value::Null, Value::Number)
            }
            other => other.parse().map_or(Value::Null, Value::Number),
        })
    }
}
