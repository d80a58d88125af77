//! Connection parameters as libpq finds them: in the URL, or else in a `PG*` variable. No message repeats
//! the URL, because it may hold a password.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use crate::Error;
use crate::sql::Result;

const VARIABLES: &[(&str, &str)] = &[
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("gssencmode", "PGGSSENCMODE"),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("requiressl", "PGREQUIRESSL"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslkey", "PGSSLKEY"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslsni", "PGSSLSNI"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
];

#[derive(Default)]
pub(super) struct Parameters {
    from_url: BTreeMap<String, String>,
    from_variables: BTreeMap<String, String>,
}

impl Parameters {
    pub(super) fn read(url: &str) -> Result<Self> {
        let rest = ["postgres://", "postgresql://"].iter().find_map(|scheme| url.trim().strip_prefix(scheme));
        let rest = rest.ok_or_else(|| unusable("write its address as postgres://USER:PASSWORD@HOST/NAME"))?;
        let (login, rest) = rest.split_once('@').unwrap_or(("", rest));
        if rest.contains('@') {
            return Err(unusable("its address has more than one @; write %40 for one in a name or password"));
        }
        let ((user, password), (rest, query)) = (split(login, ":"), split(rest, "?"));
        let (servers, dbname) = split(rest, "/");
        let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
        let (host, port) = (hosts.join(","), ports.join(","));

        let mut parameters = Self::default();
        for (key, value) in
            [("user", user), ("password", password), ("host", &host), ("port", &port), ("dbname", dbname)]
        {
            if !value.is_empty() {
                parameters.from_url.insert(key.to_owned(), decode(value));
            }
        }
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let is_name = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let (key, value) = match pair.split_once('=') {
                // libpq's older spellings.
                Some(("ssl", "true") | ("requiressl", "1")) => ("sslmode", "require"),
                Some(("requiressl", _)) => ("sslmode", "prefer"),
                Some((key, value)) if is_name(key) && !key.is_empty() => (key, value),
                _ => return Err(unusable("write its query as NAME=VALUE&NAME=VALUE")),
            };
            parameters.from_url.insert(key.to_owned(), decode(value));
        }
        for &(key, variable) in VARIABLES {
            if let Some(value) = std::env::var_os(variable).filter(|_| !parameters.is_in_url(key)) {
                parameters.from_variables.insert(key.to_owned(), value.to_string_lossy().into_owned());
            }
        }
        Ok(parameters)
    }

    pub(super) fn is_in_url(&self, key: &str) -> bool {
        self.from_url.contains_key(key)
    }

    /// Removes a parameter. An empty one counts as unset.
    pub(super) fn take(&mut self, key: &str) -> Option<String> {
        self.from_url
            .remove(key)
            .or_else(|| self.from_variables.remove(key))
            .filter(|value| !value.is_empty())
    }

    /// Removes a parameter that must be one of a few words.
    pub(super) fn take_choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let name = self.name(key);
        let Some(value) = self.take(key) else { return Ok(None) };
        let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&value));
        found.map(|&(_, choice)| Some(choice)).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
            unusable(match words.as_slice() {
                [] => format!("{name} is not supported"),
                words => format!("{name} must be one of {}", words.join(", ")),
            })
        })
    }

    /// What the user calls a parameter: the variable's name, if it came from one.
    fn name<'a>(&self, key: &'a str) -> &'a str {
        let variable = VARIABLES.iter().find(|(known, _)| *known == key && !self.is_in_url(key));
        variable.map_or(key, |(_, variable)| variable)
    }

    /// The remaining parameters in the `key='value'` form.
    pub(super) fn into_text(self) -> String {
        let all = self.from_url.into_iter().chain(self.from_variables).filter(|(_, value)| !value.is_empty());
        let pairs =
            all.map(|(key, value)| format!("{key}='{}'", value.replace('\\', r"\\").replace('\'', r"\'")));
        pairs.collect::<Vec<_>>().join(" ")
    }
}

fn split<'a>(text: &'a str, separator: &str) -> (&'a str, &'a str) {
    text.split_once(separator).unwrap_or((text, ""))
}

fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, rest)) => (address, rest.strip_prefix(':').unwrap_or(rest)),
        None => split(server, ":"),
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

pub(super) fn unusable(why: impl Into<String>) -> Error {
    Error::Address(why.into())
}

#[cfg(test)]
mod tests {
    use postgres::Config;
    use postgres::config::Host;

    use super::*;

    #[test]
    fn every_part_of_a_url_reaches_the_client() {
        let url = r"postgres://m%40e:a'b\c /?:@[::1]:6000,db.example/my%20prices?options=-cx%3D1";
        let config: Config = Parameters::read(url).unwrap().into_text().parse().unwrap();
        assert_eq!((config.get_user(), config.get_password()), (Some("m@e"), Some(&br"a'b\c /?:"[..])));
        assert_eq!(config.get_hosts(), ["::1", "db.example"].map(|host| Host::Tcp(host.into())));
        assert_eq!(config.get_ports(), [6000, 5432]);
        assert_eq!((config.get_dbname(), config.get_options()), (Some("my prices"), Some("-cx=1")));
    }
}
