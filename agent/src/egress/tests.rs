//! The proxy between a client and listeners that each test makes on loopback.

use std::net::TcpListener;

use super::*;

fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

fn allowing(host: &str, variables: &[(&str, &str)]) -> Egress {
    Egress::new(
        vec![Pattern::parse(host).unwrap()],
        &variables.iter().copied().collect(),
    )
    .unwrap()
}

/// Sends `request` through the proxy, and gives all that comes back.
fn through(egress: &Egress, request: &str) -> String {
    let (entrance, address) = listener();
    let mut client = TcpStream::connect(address).unwrap();
    client.write_all(request.as_bytes()).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| egress.serve(&entrance.accept().unwrap().0));
        io::read_to_string(client).unwrap()
    })
}

/// Reads a head, answers `reply`, and gives everything that it was sent.
fn answer_once(
    server: TcpListener,
    reply: &'static str,
    body_bytes: u64,
) -> thread::JoinHandle<String> {
    thread::spawn(move || {
        let stream = server.accept().unwrap().0;
        let mut reader = BufReader::new(&stream);
        let mut received = read_head(&mut reader).unwrap();
        (&stream).write_all(reply.as_bytes()).unwrap();
        reader
            .by_ref()
            .take(body_bytes)
            .read_to_end(&mut received)
            .unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        reader.read_to_end(&mut received).unwrap();
        String::from_utf8(received).unwrap()
    })
}

#[test]
fn a_tunnel_to_an_allowed_host_carries_bytes_both_ways() {
    let (server, address) = listener();
    let received = answer_once(server, "pong", 0);
    let reply = through(
        &allowing(&address, &[]),
        &format!("CONNECT {address} HTTP/1.1\r\n\r\nping\r\n\r\n"),
    );
    assert_eq!(reply, "HTTP/1.1 200 Connection established\r\n\r\npong");
    assert_eq!(received.join().unwrap(), "ping\r\n\r\n");
}

#[test]
fn a_plain_request_is_rewritten_for_the_server() {
    let (server, address) = listener();
    let received = answer_once(server, "done", 2);
    let request = format!(
        "POST http://{address}/v1?a=b HTTP/1.1\r\nHost: other.invalid\r\nContent-Length: 2\r\n\r\nhi"
    );
    assert_eq!(through(&allowing(&address, &[]), &request), "done");
    let expected = format!(
        "POST /v1?a=b HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\nContent-Length: 2\r\n\r\nhi"
    );
    assert_eq!(received.join().unwrap(), expected);
}

#[test]
fn a_listener_off_the_allowlist_is_never_connected_to() {
    let ((_allowed, allowed), (other, address)) = (listener(), listener());
    let egress = allowing(&allowed, &[]);
    for line in [
        format!("CONNECT {address}"),
        format!("GET http://{address}/"),
    ] {
        let reply = through(
            &egress,
            &format!("{line} HTTP/1.1\r\nHost: {allowed}\r\n\r\n"),
        );
        assert!(reply.starts_with("HTTP/1.1 403"), "{reply}");
    }
    assert!(through(&egress, "nonsense\r\n\r\n").starts_with("HTTP/1.1 400"));
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err());
    assert_eq!(egress.refused(), [address]);
}

#[test]
fn a_tunnel_goes_through_the_user_s_proxy_with_its_credentials() {
    let (proxy, address) = listener();
    let received = answer_once(proxy, "HTTP/1.1 200 OK\r\n\r\npong", 4);
    let egress = allowing(
        "api.invalid",
        &[("HTTPS_PROXY", &format!("http://me:a%40b@{address}"))],
    );
    assert_eq!(
        through(&egress, "CONNECT api.invalid:443 HTTP/1.1\r\n\r\nping"),
        "HTTP/1.1 200 OK\r\n\r\npong"
    );
    assert_eq!(
        received.join().unwrap(),
        "CONNECT api.invalid:443 HTTP/1.1\r\nHost: api.invalid:443\r\nProxy-Authorization: Basic bWU6YUBi\r\n\r\nping"
    );
}

#[test]
fn no_second_request_reaches_the_user_s_proxy() {
    for (first, reply) in [
        ("GET http://api.invalid/", "HTTP/1.1 200 OK\r\n\r\n"),
        (
            "CONNECT api.invalid:443",
            "HTTP/1.1 407 Proxy Authentication Required\r\n\r\n",
        ),
    ] {
        let (proxy, address) = listener();
        let received = answer_once(proxy, reply, 0);
        let egress = allowing("api.invalid", &[("http_proxy", &address)]);
        let requests =
            format!("{first} HTTP/1.1\r\n\r\nGET http://other.invalid/ HTTP/1.1\r\n\r\n");
        assert_eq!(through(&egress, &requests), reply);
        let received = received.join().unwrap();
        assert!(
            received.starts_with(first) && !received.contains("other.invalid"),
            "{received}"
        );
    }
}
