//! The JSON API, against the commands and against its own description.

use mannerly_tests::{Shop, Workdir};
use serde_json::Value;

use super::{GTIN, Server, agent, ok, shop_selling};

const TOKEN: &str = "a-token-for-this-test";

/// Checks a value against the keywords that the description uses. A field that it lacks is an error too.
fn check(value: &Value, schema: &Value, description: &Value) {
    if let Some(path) = schema["$ref"].as_str() {
        return check(value, description.pointer(&path[1..]).unwrap(), description);
    }
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let list = |keyword: &str| schema[keyword].as_array().cloned().unwrap_or_default();
    assert!(schema["type"] == kind || list("type").contains(&kind.into()), "{value} is not {schema}");
    assert!(schema["enum"].is_null() || list("enum").contains(value), "{value} is not {schema}");
    for name in list("required") {
        assert!(value.get(name.as_str().unwrap()).is_some(), "{value} lacks {name}");
    }
    for item in value.as_array().into_iter().flatten() {
        check(item, &schema["items"], description);
    }
    for (name, field) in value.as_object().into_iter().flatten() {
        let described = schema["properties"].get(name).or(schema.get("additionalProperties"));
        check(field, described.unwrap_or_else(|| panic!("{name} is not described")), description);
    }
}

fn get(server: &Server, path: &str, token: &str) -> (u16, Value) {
    let request = agent().get(format!("{}{path}", server.console));
    let mut response = request.header("authorization", format!("Bearer {token}")).call().unwrap();
    assert_eq!(response.headers()["content-type"], "application/json", "{path}");
    (
        response.status().as_u16(),
        serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap(),
    )
}

on_both_databases! {
    fn the_pages_hold_the_commands_rows_as_described(new) {
        let shops = [Shop::with_products(4, |_| None), shop_selling("Pen", GTIN, "2.00", "EUR")];
        let dir = new("nightly", "");
        dir.crawl(&[&shops[0].url("/"), &shops[1].url("/")]);
        ok(&dir, &["exclude", &shops[0].site(), "--path", "/p/3"]);
        let server = Server::start(&dir, &["serve", "--token", TOKEN]);
        let description = get(&server, "/api/v1/openapi.json", TOKEN).1;
        let failure = &description["components"]["responses"]["Error"]["content"]["application/json"]["schema"];

        for (path, operations) in description["paths"].as_object().unwrap() {
            let schema = &operations["get"]["responses"]["200"]["content"]["application/json"]["schema"];
            let (mut items, mut after) = (Vec::new(), Some(String::new()));
            while let Some(cursor) = after {
                let (status, page) = get(&server, &format!("{path}?limit=1&after={cursor}"), TOKEN);
                assert_eq!(status, 200, "{page}");
                check(&page, schema, &description);
                items.extend(page["items"].as_array().unwrap().clone());
                after = page["next"].as_str().map(str::to_owned);
            }
            let command = path.rsplit('/').next().unwrap().replace("sites", "status");
            let mut rows = dir.json(&[&command]);
            if command == "status" {
                rows.sort_by_key(|row| row["site"].as_str().map(str::to_owned));
                // A site that is due is due now.
                rows.iter_mut().chain(&mut items).for_each(|row| row["next_visit"] = Value::Null);
            }
            assert!(items.len() > 1);
            assert_eq!(items, rows, "{path}");

            for (query, token, expected) in [("", "wrong", 401), ("?limit=x", TOKEN, 400), ("?colour=red", TOKEN, 400)] {
                let (status, answer) = get(&server, &format!("{path}{query}"), token);
                assert_eq!(status, expected, "{path}{query}");
                check(&answer, failure, &description);
            }
        }
        let count = |query: &str| get(&server, &format!("/api/v1/offers?{query}"), TOKEN).1["items"].as_array().unwrap().len();
        assert_eq!([count("search=pen"), count(&format!("site={}", shops[0].site())), count("all=true")], [1, 3, 4]);
        assert_eq!(get(&server, "/api/v1/offers?after=nonsense", TOKEN).0, 400);
        assert_eq!(get(&server, "/api/v1/prices", TOKEN).0, 404);
    }
}
