//! The boundary between a machine and the world around it.
//!
//! A *machine* is the program of one process: a broker, a controller or a client. It sets no timers. On every poll it asks about each of its deadlines, and asking is what has it woken:
//!
//! | It calls | When |
//! |---|---|
//! | `due`, `due_on` | It will act on the deadline, and then move or drop it. It is polled again in this turn |
//! | `reached` | The time only permits something, and may stay in the past |
//! | `busy`, `waiting`, `waiting_until` | More than keep-alives is to come, so the calendar must not jump |

use std::mem::take;
use std::rc::Rc;

use logarium_log::Disk;

use crate::time::earlier;
use crate::{
    Event, Host, Liveness, Meters, NodeId, Now, Observation, Request, Response, SendIds, Streams, TopicPartition,
};

/// A turn is at most one message, and then [`Context::settle`].
pub trait Machine {
    /// Each request must be answered or hung up on, now or later. Until then its connection brings no other.
    fn on_request(&mut self, ctx: &mut Context, caller: Caller, _request: &Rc<Request>) {
        ctx.hang_up(caller);
    }

    /// `None` means that the connection failed or the request timed out. It may have been carried out all the same.
    fn on_response(&mut self, ctx: &mut Context, from: NodeId, request: &Request, response: Option<Response>);

    /// A connection that it had opened has closed. Any requests on it have just failed.
    fn on_disconnect(&mut self, _ctx: &mut Context, _from: NodeId, _lane: Lane) {}

    /// Does whatever is due. By asking [`Context::due`] about each deadline, it also says when to wake it next.
    fn poll(&mut self, ctx: &mut Context);
}

/// Where a reply goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    pub connection: u64,
    pub client_id: Rc<str>,
    /// That of its request.
    pub version: i16,
    /// It is a program on the host, at the other end of a socket.
    pub is_real: bool,
    /// Its request is a Fetch that need not be answered while the answer would be empty. The world decides that.
    pub may_rest: bool,
    /// For the ledger, what a Produce request's records are. The broker only hands these on with [`Observation::Stored`].
    pub sends: Vec<SendIds>,
}

/// A machine keeps separate connections for separate jobs, so that a parked fetch does not hold up a heartbeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Data,
    Metadata,
    Coordinator,
    Election,
    Heartbeat,
    AlterPartition,
    Forwarding,
    /// A leader asks a transaction's coordinator about a producer's first batch.
    Verification,
    /// The three of a processor's producer, beside those of its consumer.
    OutputData,
    OutputMetadata,
    OutputCoordinator,
    /// A real client's connection.
    Socket(u32),
}

pub struct Outgoing {
    pub to: NodeId,
    pub lane: Lane,
    pub request: Rc<Request>,
    pub timeout_ms: i64,
    pub sends: Vec<SendIds>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Clean,
    Fatal(logarium_log::Error),
    /// A broker could not register within `initial.broker.registration.timeout.ms`.
    Unregistered {
        limit_ms: i64,
    },
}

/// A controller's events, which are true only if its log is committed up to here. It may not live to know that.
#[derive(Clone)]
pub struct Decision {
    pub epoch: i32,
    pub until_offset: i64,
    pub events: Vec<Event>,
}

pub enum Output {
    Send(Outgoing),
    Reply(Caller, Box<Response>),
    HangUp(Caller),
    Event(Event),
    Decision(Decision),
    Observation(Observation),
    Exit(Exit),
}

/// What a machine wants of the clocks after a turn.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wake {
    pub live: Option<Liveness>,
    pub calendar: Option<i64>,
    /// While it is set, the machine expects a change, and the calendar must not jump. If none has come after this
    /// many milliseconds, the machine is only repeating itself.
    pub max_wait_ms: Option<i64>,
    /// The same, for a wait that began at a time of its own.
    pub exact_until: Option<Liveness>,
    /// It has something new to ask once a parked fetch has been answered, so its fetches must not rest.
    pub awaits_fetch: bool,
}

/// Faults that a test can plant with the `planted-bugs` feature. Without it they compile to nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bug {
    WinWithoutMajority,
    CommitWithoutMajority,
    DecideSilently,
    SkipTruncation,
    AcknowledgeBeforeReplication,
    ServeUncommitted,
    ConsumeOutOfOrder,
    NeverRejoinIsr,
    PanicOnTruncation,
    ForgetSequences,
    AssignTwice,
    CompactTooMuch,
    CommitTooFar,
    JumpBeforeTimeouts,
    DeleteOneCheckLate,
    AbortInOnePartition,
    ServeOpenTransactions,
    HideAbortedTransactions,
    CommitOutputWithoutOffsets,
    GoOnAfterAbort,
}

pub struct Context<'a> {
    pub now: Now,
    pub disk: &'a mut dyn Disk,
    pub random: &'a mut Streams,
    pub outputs: Vec<Output>,
    pub wake: Wake,
    /// The calendar time of the last fault or change of membership. Used only to skip pointless wake-ups.
    pub last_fault_at: i64,
    /// The calendar time since which time has run exactly. `None` if it does so only for the last messages before a
    /// jump. A keep-alive that writes is skipped then, or its own messages would put the jump off for ever.
    pub exact_since: Option<i64>,
    pub host: Host,
    /// The whole cluster's, so far.
    pub meters: Meters,
    /// A fault: the partitions that this broker has stopped fetching.
    pub stalled: &'a [TopicPartition],
    pub bug: Option<Bug>,
    timer_fired: bool,
}

impl<'a> Context<'a> {
    pub fn new(now: Now, disk: &'a mut dyn Disk, random: &'a mut Streams) -> Self {
        let (outputs, wake) = Default::default();
        Self {
            now,
            disk,
            random,
            outputs,
            wake,
            last_fault_at: 0,
            exact_since: None,
            host: Host::default(),
            meters: Meters::default(),
            stalled: &[],
            bug: None,
            timer_fired: false,
        }
    }

    /// Polls until a pass does nothing. That pass has seen every deadline, so `wake` is then complete.
    pub fn settle(&mut self, machine: &mut dyn Machine) {
        while !self.outputs.iter().any(|output| matches!(output, Output::Exit(_))) {
            let outputs = self.outputs.len();
            self.wake = Wake::default();
            self.timer_fired = false;
            machine.poll(self);
            if !self.timer_fired && self.outputs.len() == outputs {
                break;
            }
        }
    }

    /// Runs a part of a poll. If that part did nothing and waits on the calendar alone, says until when.
    pub(crate) fn idle_until<E>(&mut self, part: impl FnOnce(&mut Self) -> Result<(), E>) -> Result<Option<i64>, E> {
        let (outputs, before, had_fired) = (self.outputs.len(), take(&mut self.wake), take(&mut self.timer_fired));
        let outcome = part(self);
        let Wake { live, calendar, max_wait_ms, exact_until, awaits_fetch } = self.wake;
        let is_waiting = live.is_some() || max_wait_ms.is_some() || exact_until.is_some();
        let is_idle = self.outputs.len() == outputs && !self.timer_fired && !is_waiting;
        self.timer_fired |= had_fired;
        self.wake = Wake {
            live: earlier(before.live, live),
            calendar: earlier(before.calendar, calendar),
            max_wait_ms: before.max_wait_ms.max(max_wait_ms),
            exact_until: before.exact_until.max(exact_until),
            awaits_fetch: before.awaits_fetch || awaits_fetch,
        };
        outcome.map(|()| is_idle.then_some(calendar.unwrap_or(i64::MAX)))
    }

    /// Whether a deadline has come. If so the caller must move or drop it. If not, the machine is woken then.
    pub fn due(&mut self, deadline: Liveness) -> bool {
        let due = self.reached(deadline);
        self.timer_fired |= due;
        due
    }

    /// Like `due`, for a time that may stay in the past, such as the end of a backoff.
    pub fn reached(&mut self, time: Liveness) -> bool {
        if time > self.now.live {
            self.wake.live = earlier(self.wake.live, Some(time));
        }
        time <= self.now.live
    }

    /// Like `due`, on the calendar.
    pub(crate) fn due_on(&mut self, timestamp: i64) -> bool {
        let due = timestamp <= self.now.calendar;
        if !due {
            self.wake.calendar = earlier(self.wake.calendar, Some(timestamp));
        }
        self.timer_fired |= due;
        due
    }

    /// A liveness timer is sure to change something, so the calendar must not jump.
    pub(crate) fn busy(&mut self) {
        self.waiting(i64::MAX);
    }

    /// The machine is waiting on others or retrying, which may or may not get anywhere.
    pub fn waiting(&mut self, max_wait_ms: i64) {
        self.wake.max_wait_ms = self.wake.max_wait_ms.max(Some(max_wait_ms));
    }

    /// Like `waiting`, but the wait does not start again after a fault.
    pub(crate) fn waiting_until(&mut self, time: Liveness) {
        self.wake.exact_until = self.wake.exact_until.max(Some(time));
    }

    pub fn send(&mut self, to: NodeId, lane: Lane, request: impl Into<Request>, timeout_ms: i64) {
        self.send_shared(to, lane, Rc::new(request.into()), timeout_ms);
    }

    /// Its response comes with this very request, so a sender that keeps it can tell it from an equal one.
    pub fn send_shared(&mut self, to: NodeId, lane: Lane, request: Rc<Request>, timeout_ms: i64) {
        self.outputs.push(Output::Send(Outgoing { to, lane, request, timeout_ms, sends: Vec::new() }));
    }

    pub fn reply(&mut self, caller: Caller, response: impl Into<Response>) {
        self.outputs.push(Output::Reply(caller, Box::new(response.into())));
    }

    pub fn hang_up(&mut self, caller: Caller) {
        self.outputs.push(Output::HangUp(caller));
    }

    pub fn emit(&mut self, event: Event) {
        self.outputs.push(Output::Event(event));
    }

    pub fn observe(&mut self, observation: Observation) {
        self.outputs.push(Output::Observation(observation));
    }

    /// Ends the process. Nothing that it puts out after this leaves it.
    pub fn exit(&mut self, exit: Exit) {
        self.outputs.push(Output::Exit(exit));
    }

    /// A node has one log directory, and Kafka halts when its last one fails.
    pub fn or_halt<T>(&mut self, result: logarium_log::Result<T>) -> Option<T> {
        result.map_err(|error| self.exit(Exit::Fatal(error))).ok()
    }

    pub(crate) fn is_bug_planted(&self, bug: Bug) -> bool {
        cfg!(feature = "planted-bugs") && self.bug == Some(bug)
    }
}

/// Lets one request out at a time, with a pause before the next if need be.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Gate {
    pub in_flight: bool,
    pub opens: Liveness,
}

impl Gate {
    pub fn is_open(&self, ctx: &mut Context) -> bool {
        !self.in_flight && ctx.reached(self.opens)
    }

    /// If this returns true, the caller sends its request.
    pub fn enter(&mut self, ctx: &mut Context) -> bool {
        let open = self.is_open(ctx);
        self.in_flight |= open;
        open
    }

    pub fn leave(&mut self, ctx: &Context, pause_ms: i64) {
        *self = Self { in_flight: false, opens: ctx.now.live + pause_ms };
    }
}
