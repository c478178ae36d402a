//! The ways in which the config opens the network, against servers that the test starts.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use super::{everywhere, wait_until};
use crate::support::{Project, tool};

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
fn a_real_redis_is_reached_only_when_the_config_says_so() {
    let home = Project::new();
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let mut redis = home.program(tool("redis-server"));
    redis
        .args([
            "--bind",
            "127.0.0.1",
            "--save",
            "",
            "--port",
            &port.to_string(),
        ])
        .stdout(Stdio::null());
    let _server = Server(redis.spawn().unwrap());
    wait_until("Redis listens", || {
        TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let ping = |port: u16| {
        format!(
            "import socket; print('to port', {port}); to = socket.create_connection(('localhost', {port}))\n\
             to.sendall(b'PING\\r\\n'); print(to.recv(9))"
        )
    };

    everywhere(&[], |at| {
        at.python(&[], &ping(port))
            .exits(1)
            .warns(&format!("`sandbox.forward: [{port}]`"));
        let config = at.config(&format!("{{forward: [{port}]}}"));
        at.python(&["--config", &config], &ping(port))
            .exits(0)
            .prints("PONG");
        at.python(
            &["--config", &config],
            &ping(other.local_addr().unwrap().port()),
        )
        .warns("Connection refused");
        at.python(&["--config", &at.config("{network: host}")], &ping(port))
            .exits(0)
            .prints("PONG");
    });
}
