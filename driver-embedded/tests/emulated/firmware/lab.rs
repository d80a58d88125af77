//! Real servers and the emulated board, in a network namespace whose only link is the board's cable.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use mannerly_tests::Workdir;
use serde_json::Value;

use super::certificates;

/// The one address of all servers.
const ROUTER: &str = "10.0.0.1";
pub const BROKER: &str = "[broker]\nhost = 'broker.example'\nuser = 'till-1'\npassword = 'the box'\n";
const RUN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/firmware/run");

/// Dropping it kills the process. For the board, that is a power cut.
pub struct Running(Child);

impl Running {
    /// Lets the process save its state.
    pub fn stop(mut self) {
        succeed(Command::new("kill").arg(self.0.id().to_string()));
        self.0.wait().unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// One line of nginx's log. Times are Unix seconds.
#[derive(Debug)]
pub struct Request {
    pub started: f64,
    pub ended: f64,
    pub client: String,
    pub host: String,
    /// The path and the status.
    pub line: String,
    /// The protocol and the cipher suite.
    pub tls: String,
    pub agent: String,
}

pub struct Lab {
    servers: Vec<Running>,
    namespace: Running,
    pub workdir: Workdir,
}

impl Lab {
    /// Starts DHCP, DNS and nginx. `shops` are the sites' feeds, and `settings` is more of the policy.
    pub fn new(settings: &str, shops: &[&str]) -> Self {
        let sites: String =
            shops.iter().map(|feed| format!("\n[[site]]\nurl = '{feed}'\nfeed = '{feed}'\n")).collect();
        let workdir = Workdir::new("feeds", &(settings.to_owned() + &sites));
        let script = format!(
            "ip link set lo up; ip tuntap add cable mode tap; ip address add {ROUTER}/24 dev cable
             ip link set cable up; echo ready; exec cat"
        );
        let mut unshare = Command::new("unshare");
        unshare.args(["--net", "sh", "-ec", &script]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut namespace = Running(unshare.spawn().unwrap());
        let ready = BufReader::new(namespace.0.stdout.take().unwrap()).lines().next();
        assert!(ready.is_some(), "no network namespace could be made; these tests need root");

        let mut lab = Self { servers: Vec::new(), namespace, workdir };
        certificates::copy_to(lab.workdir.path());
        lab.write("dnsmasq.conf", include_str!("servers/dnsmasq.conf"));
        lab.write("nginx.conf", include_str!("servers/nginx.conf"));
        lab.write("mosquitto.conf", include_str!("servers/mosquitto.conf"));
        lab.write("mosquitto.acl", include_str!("servers/mosquitto.acl"));
        lab.write("passwords", "till-1:the box\noperator:the operator\nclerk:the clerk\n");
        succeed(lab.inside("mosquitto_passwd").args(["-U", "passwords"]));
        lab.servers = vec![
            lab.start("dnsmasq", lab.inside("dnsmasq").args(["--no-daemon", "--conf-file=dnsmasq.conf"])),
            lab.start(
                "nginx",
                lab.inside("nginx").args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(lab.path("")),
            ),
        ];
        lab.await_port(53);
        lab.await_port(443);
        lab
    }

    /// Exports the policy with this box file, which trusts as many roots as a box can hold.
    pub fn export(&self, box_file: &str) {
        self.write("box.toml", format!("roots = ['roots.pem']\ntime_server = 'time.example'\n{box_file}"));
        self.mannerly(&["policy", "export", "--box", "box.toml", "-o", "box.bin"]);
    }

    pub fn mannerly(&self, arguments: &[&str]) {
        let output = self.workdir.run(arguments);
        assert_eq!(output.code, 0, "{output:#?}");
    }

    /// chrony, with a clock that is so many seconds ahead. It never sets the host's.
    pub fn time_server(&self, ahead: i64) -> Running {
        let mut chrony = self.inside("env");
        chrony.args(certificates::shifted_clock(ahead)).args(["chronyd", "-d", "-x", "-u", "root"]);
        let pid_file = format!("pidfile {}", self.path("chrony.pid").display());
        chrony.args(["local stratum 1", "allow", "cmdport 0", "bindcmdaddress /", &pid_file]);
        let running = self.start("chrony", &mut chrony);
        self.await_port(123);
        running
    }

    pub fn broker(&self) -> Running {
        let running = self.start("mosquitto", self.inside("mosquitto").args(["-c", "mosquitto.conf"]));
        self.await_port(1883);
        running
    }

    /// Logs every message for [`messages`](Self::messages). The broker keeps those that it misses.
    pub fn subscriber(&self) -> Running {
        let mut client = self.mqtt("mosquitto_sub", "operator");
        let running = self.start("messages", client.args(["-t", "#", "-v", "-c", "-i", "subscriber"]));
        self.wait_for("the subscription", || {
            self.read("mosquitto.log").contains("subscriber 1 #").then_some(())
        });
        running
    }

    /// Publishes a retained command, and gives what the client printed.
    pub fn command(&self, account: &str, topic: &str, payload: &str) -> String {
        let topic = format!("mannerly/till-1/command/{topic}");
        let output =
            self.mqtt("mosquitto_pub", account).args(["-r", "-t", &topic, "-m", payload]).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    }

    /// The payloads on one of the box's topics so far. An empty one is null.
    pub fn messages(&self, topic: &str) -> Vec<Value> {
        let (log, start) = (self.read("messages.log"), format!("mannerly/till-1/{topic} "));
        let parse =
            |payload| if payload == "(null)" { Value::Null } else { serde_json::from_str(payload).unwrap() };
        log.lines().filter_map(|line| line.strip_prefix(&start)).map(parse).collect()
    }

    /// Waits until the latest message on a topic has this value under this key.
    pub fn await_message(&self, topic: &str, key: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        self.wait_for(&format!("{key} = {value} on {topic}"), || {
            self.messages(topic).pop().filter(|last| last[key] == value)
        })
    }

    /// Switches on a board with the test build.
    pub fn board(&self) -> Running {
        self.board_with("MANNERLY_TEST_FIRMWARE", &[])
    }

    /// `image` is the variable that names it. The console's log begins anew.
    pub fn board_with(&self, image: &str, qemu_options: &[&str]) -> Running {
        self.write("console.log", "");
        let mut run = self.inside(RUN);
        run.env("MANNERLY_FIRMWARE", variable(image));
        self.start(
            "console",
            run.args(["box.bin", ".", "tap,ifname=cable,script=no,downscript=no"]).args(qemu_options),
        )
    }

    /// The rest of the first console line that starts so.
    pub fn says(&self, start: &str) -> String {
        let rest =
            || self.read("console.log").lines().find_map(|line| line.strip_prefix(start).map(str::to_owned));
        self.wait_for(start, rest)
    }

    /// The defmt log of the test build, decoded.
    pub fn defmt_log(&self) -> String {
        let mut print = Command::new(variable("MANNERLY_DEFMT_PRINT"));
        print.args(["--log-format", "{s}", "-e", &variable("MANNERLY_TEST_FIRMWARE")]);
        succeed(print.stdin(File::open(self.path("log.defmt")).unwrap()))
    }

    pub fn requests(&self, host: &str) -> Vec<Request> {
        let parse = |line: &str| {
            let [ended, took, client, host, line, tls, agent] = line.split('|').collect::<Vec<_>>()[..]
            else {
                panic!("{line}")
            };
            let [ended, took] = [ended, took].map(|number| number.parse::<f64>().unwrap());
            let [client, host, line, tls, agent] = [client, host, line, tls, agent].map(str::to_owned);
            Request { started: ended - took, ended, client, host, line, tls, agent }
        };
        self.read("access.log").lines().map(parse).filter(|request| request.host == host).collect()
    }

    pub fn lines(&self, host: &str) -> Vec<String> {
        self.requests(host).into_iter().map(|request| request.line).collect()
    }

    pub fn wait_for<T>(&self, what: &str, mut found: impl FnMut() -> Option<T>) -> T {
        let started = Instant::now();
        while started.elapsed() < Duration::from_secs(180) {
            match found() {
                Some(value) => return value,
                None => std::thread::sleep(Duration::from_millis(100)),
            }
        }
        panic!("waited in vain for {what}");
    }

    /// A file's whole lines.
    pub fn read(&self, name: &str) -> String {
        let text = fs::read_to_string(self.path(name)).unwrap_or_default();
        text[..text.rfind('\n').map_or(0, |at| at + 1)].to_owned()
    }

    /// Replaces a file at once. nginx serves `www/HOST/`.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path("new"), contents).unwrap();
        fs::rename(self.path("new"), self.path(name)).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.workdir.path().join(name)
    }

    fn inside(&self, program: impl AsRef<OsStr>) -> Command {
        let mut nsenter = Command::new("nsenter");
        nsenter.arg(format!("--net=/proc/{}/ns/net", self.namespace.0.id())).arg(program);
        nsenter.current_dir(self.workdir.path()).stdin(Stdio::null());
        nsenter
    }

    fn mqtt(&self, program: &str, account: &str) -> Command {
        let mut client = self.inside(program);
        client.args([
            "-h",
            "127.0.0.1",
            "-V",
            "5",
            "-q",
            "1",
            "-u",
            account,
            "-P",
            &format!("the {account}"),
        ]);
        client
    }

    fn start(&self, name: &str, command: &mut Command) -> Running {
        let log = File::options().create(true).append(true).open(self.path(&format!("{name}.log"))).unwrap();
        Running(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
    }

    fn await_port(&self, port: u16) {
        let sockets = || succeed(self.inside("ss").args(["-Hltun", &format!("sport = {port}")]));
        self.wait_for(&format!("port {port}"), || (!sockets().is_empty()).then_some(()));
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for name in ["dnsmasq", "chrony", "nginx", "access", "mosquitto", "messages", "console"] {
                let log = self.read(&format!("{name}.log"));
                let lines: Vec<_> = log.lines().collect();
                eprintln!("-- {name}\n{}", lines[lines.len().saturating_sub(20)..].join("\n"));
            }
        }
    }
}

/// Gives the standard output.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn unix_time() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64()
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; .ci/arm sets it"))
}
