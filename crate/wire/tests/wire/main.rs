mod clients;
mod fetch_sessions;
mod frames;
mod layouts;
mod transactions;

use bytes::BufMut;
use logarium_log::layout::{self, Field, Type};
use logarium_node::Random;
use logarium_session::Session;
use logarium_wire::{Api, Reply, Server};

fn server() -> Server {
    let mut session = Session::new(None);
    session.run("topic create t partitions=2 replicas=3\nconsumer add c topic=t group=t\nproduce t count=3\nstep 5s\nstop c").unwrap();
    let mut server = Server::new(session, 0, None);
    server.advertise("host".into(), vec![1, 2, 3]);
    server
}

/// On a socket of its own. `None` if there is no reply yet.
fn exchange(server: &mut Server, broker: i32, frame: Vec<u8>) -> Option<Reply> {
    server.connect(1, broker);
    server.receive(1, frame);
    server.tick(1, Default::default());
    let reply = server.take_replies().pop().map(|(_, reply)| reply);
    server.disconnect(1);
    reply
}

/// Writes requests from their layouts, with values that a broker is likely to know or to trip over.
struct Writer<'a> {
    bytes: Vec<u8>,
    version: i16,
    is_flexible: bool,
    random: &'a mut Random,
}

impl Writer<'_> {
    fn length(&mut self, length: u64, classic_size: usize) {
        if self.is_flexible { self.bytes.put_u8(length as u8 + 1) } else { self.bytes.put_uint(length, classic_size) }
    }

    fn fields(&mut self, fields: &[Field]) {
        layout::untagged(fields, self.version).for_each(|field| self.value(&field.kind));
        self.bytes.extend(self.is_flexible.then_some(0));
    }

    fn value(&mut self, kind: &Type) {
        match kind {
            Type::Fixed(fixed) => match fixed.size() {
                1 => self.bytes.put_u8(self.random.below(2) as u8),
                16 => self.bytes.put_u128(self.random.below(2).into()),
                size => {
                    let values =
                        [0, 0, 1, 1, 2, -1, -1, -2, 10_000, i64::MAX >> (64 - 8 * size), i64::MIN >> (64 - 8 * size)];
                    self.bytes.put_int(values[self.random.below(11) as usize], size);
                }
            },
            Type::String | Type::Bytes | Type::Subscription | Type::Assignment => {
                let text =
                    ["t", "t", "t", "", "u", "retention.ms", "__consumer_offsets"][self.random.below(7) as usize];
                self.length(text.len() as u64, if *kind == Type::String { 2 } else { 4 });
                self.bytes.put_slice(text.as_bytes());
            }
            Type::Array(element) => {
                let count = self.random.below(3);
                self.length(count, 4);
                (0..count).for_each(|_| self.value(element));
            }
            Type::Struct(fields) => self.fields(fields),
        }
    }
}

/// A header, and a body.
fn request(api: &Api, version: i16, random: &mut Random) -> (Vec<u8>, Vec<u8>) {
    let is_flexible = api.key.request_header_version(version) == 2;
    let mut header = [(api.key as i16).to_be_bytes(), version.to_be_bytes(), [0, 0], [0, 7], [0, 2], *b"me"].concat();
    header.extend(is_flexible.then_some(0));
    let mut writer = Writer { bytes: Vec::new(), version, is_flexible, random };
    writer.fields(&layout::parse(api.layout));
    (header, writer.bytes)
}
