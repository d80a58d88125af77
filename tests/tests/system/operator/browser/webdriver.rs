//! Headless Chromium, driven over WebDriver.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use mannerly_tests::{Workdir, wait_until};
use serde_json::{Value, json};

use crate::operator::{Running, agent};

pub struct Browser {
    session: String,
    _driver: Running,
}

impl Browser {
    pub fn start(dir: &Workdir) -> Self {
        let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = Running(driver.expect("chromedriver is installed"));
        let mut lines = BufReader::new(driver.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
        std::thread::spawn(move || lines.count());

        let mut args = vec![
            "--headless",
            "--disable-background-networking",
            "--disable-dev-shm-usage",
            "--hide-scrollbars",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        // Chromium's sandbox does not start as root.
        args.extend((dir.path().metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
        let mut browser =
            Self { session: format!("http://127.0.0.1:{}/session", port.unwrap()), _driver: driver };
        let wanted = json!({"goog:chromeOptions": {"args": args}, "timeouts": {"implicit": 30_000}});
        let session = browser.call("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    fn attempt(&self, path: &str, body: Value) -> Result<Value, Value> {
        let mut response = agent().post(format!("{}{path}", self.session)).send(body.to_string()).unwrap();
        let mut answer: Value = serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap();
        if response.status().is_success() { Ok(answer["value"].take()) } else { Err(answer) }
    }

    fn call(&self, path: &str, body: Value) -> Value {
        self.attempt(path, body).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn open(&self, url: &str) {
        self.call("/url", json!({"url": url}));
    }

    pub fn element(&self, xpath: &str) -> String {
        let found = self.call("/element", json!({"using": "xpath", "value": xpath}));
        format!("/element/{}", found.as_object().unwrap().values().next().unwrap().as_str().unwrap())
    }

    pub fn click(&self, xpath: &str) {
        self.call(&(self.element(xpath) + "/click"), json!({}));
    }

    /// Clicks the first link or button with this text, and expects a page that says `expected`.
    #[track_caller]
    pub fn follow(&self, text: &str, expected: &str) {
        self.submit(&format!("//*[self::a or self::button][normalize-space() = '{text}']"));
        self.expect(expected);
    }

    /// Clicks an element, and waits for the page that follows.
    pub fn submit(&self, xpath: &str) {
        self.evaluate("window.isOld = true");
        self.click(xpath);
        wait_until("the next page has loaded", || {
            self.evaluate("!window.isOld && document.readyState == 'complete'") == true
        });
    }

    pub fn text(&self) -> String {
        self.evaluate("document.body.innerText").as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn expect(&self, expected: &str) {
        let text = self.text();
        assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
    }

    /// Expects that the last action's notice is a warning with this text.
    #[track_caller]
    pub fn expect_warning(&self, expected: &str) {
        let warning = self.evaluate("document.querySelector('.warn[role=status]').innerText");
        assert!(warning.as_str().is_some_and(|text| text.contains(expected)), "{}", self.text());
    }

    /// Types into the page's last field with this name, in place of what it holds.
    pub fn fill(&self, name: &str, text: &str) {
        let field =
            self.element(&format!("(//*[@name = '{name}'][not(@type = 'hidden' or self::button)])[last()]"));
        self.call(&format!("{field}/clear"), json!({}));
        self.call(&format!("{field}/value"), json!({"text": text}));
    }

    /// The session's cookie, which no script can read.
    pub fn session_cookie(&self) -> Value {
        let mut response = agent().get(format!("{}/cookie/mannerly-session", self.session)).call().unwrap();
        serde_json::from_str::<Value>(&response.body_mut().read_to_string().unwrap()).unwrap()["value"].take()
    }

    /// Null while a page is loading.
    pub fn evaluate(&self, expression: &str) -> Value {
        let script = json!({"script": format!("return {expression}"), "args": []});
        self.attempt("/execute/sync", script).unwrap_or_default()
    }

    /// Checks that the page fits a phone and a desktop without scrolling sideways.
    pub fn look(&self, name: &str) {
        let devtools = |cmd, params| self.call("/goog/cdp/execute", json!({"cmd": cmd, "params": params}));
        for (device, width, height) in [("phone", 360, 740), ("desktop", 1100, 640)] {
            let screen = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
            devtools("Emulation.setDeviceMetricsOverride", screen);
            let overflow =
                "[...document.querySelectorAll('html, .card')].some(e => e.scrollWidth > e.clientWidth)";
            assert_eq!(self.evaluate(overflow), false, "{name} is too wide for a {device}");
            if let Ok(folder) = std::env::var("MANNERLY_SCREENSHOTS") {
                let height = self.evaluate("document.documentElement.scrollHeight");
                let clip = json!({"x": 0, "y": 0, "width": width, "height": height, "scale": 1});
                let shot =
                    devtools("Page.captureScreenshot", json!({"clip": clip, "captureBeyondViewport": true}));
                let png = BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap();
                std::fs::write(format!("{folder}/{name}-{device}.png"), png).unwrap();
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = agent().delete(&self.session).call();
    }
}
