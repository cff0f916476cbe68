//! The promises that ESP and WireGuard share, checked once for each.

use std::collections::BTreeSet;

use chasse_packet::esp::{self, Numbering};
use chasse_packet::{Error, REPLAY_WINDOW, wireguard};

const HEADER_LEN: usize = 16;

/// The session, counter and payload of an accepted packet.
type Verdict = Result<(u32, u64, Vec<u8>), Error>;

/// Both halves of one session.
trait Session: Sized {
    const MIN_PACKET_LEN: usize;
    const FIRST_COUNTER: u64;
    const TOO_OLD: Error = Error::TooOld;

    fn new(id: u32) -> Self;
    /// A session whose sender has taken over the next `count` counters.
    fn reserve(&self, id: u32, count: u64) -> Result<Self, Error>;
    fn seal(&self, buffer: &mut [u8], len: usize) -> Result<Vec<u8>, Error>;
    fn open(&self, packet: &mut [u8]) -> Verdict;
    fn seal_batch(jobs: &mut [(&Self, Vec<u8>, usize)]) -> Vec<Result<Vec<u8>, Error>>;
    /// `sessions` are numbered from 1, as 0 is no SPI.
    fn open_batch(sessions: &[Self], packets: &mut [Vec<u8>]) -> Vec<Verdict>;

    fn packet(&self, payload: &[u8]) -> Vec<u8> {
        self.seal(
            &mut [&[0; HEADER_LEN], payload, &[0; 32]].concat(),
            payload.len(),
        )
        .unwrap()
    }

    fn skip(&self, count: u64) {
        self.reserve(0, count).unwrap();
    }

    fn refuses(&self, packet: &[u8]) -> Error {
        let mut copy = packet.to_vec();
        let error = self.open(&mut copy).unwrap_err();
        assert!(copy == packet, "{error:?} changed the buffer");
        error
    }
}

fn push_at<T>(results: &mut Vec<T>, position: usize, result: T) {
    assert_eq!(position, results.len());
    results.push(result);
}

struct WireGuard(wireguard::Sender, wireguard::Receiver);

fn wireguard_verdict(result: Result<wireguard::Opened, Error>) -> Verdict {
    result.map(|opened| {
        (
            opened.receiver_index,
            opened.counter,
            opened.payload.to_vec(),
        )
    })
}

impl Session for WireGuard {
    const MIN_PACKET_LEN: usize = 32;
    const FIRST_COUNTER: u64 = 0;

    fn new(id: u32) -> Self {
        let key = [id as u8; 32];
        Self(
            wireguard::Sender::new(&key, id, u16::MAX),
            wireguard::Receiver::new(&key, id),
        )
    }

    fn reserve(&self, id: u32, count: u64) -> Result<Self, Error> {
        Ok(Self(self.0.reserve(count)?, Self::new(id).1))
    }

    fn seal(&self, buffer: &mut [u8], len: usize) -> Result<Vec<u8>, Error> {
        self.0.seal(buffer, len).map(|packet| packet.to_vec())
    }

    fn open(&self, packet: &mut [u8]) -> Verdict {
        wireguard_verdict(self.1.open(packet))
    }

    fn seal_batch(jobs: &mut [(&Self, Vec<u8>, usize)]) -> Vec<Result<Vec<u8>, Error>> {
        let mut results = Vec::new();
        wireguard::seal_batch(
            jobs.iter_mut()
                .map(|(session, buffer, len)| (&session.0, &mut buffer[..], *len)),
            |i, result| push_at(&mut results, i, result.map(|packet| packet.to_vec())),
        );
        results
    }

    fn open_batch(sessions: &[Self], packets: &mut [Vec<u8>]) -> Vec<Verdict> {
        let mut results = Vec::new();
        wireguard::open_batch(
            packets.iter_mut().map(Vec::as_mut_slice),
            |id| Some(&sessions.get(id.checked_sub(1)? as usize)?.1),
            |i, result| push_at(&mut results, i, wireguard_verdict(result)),
        );
        results
    }
}

struct Esp<const EXTENDED: bool>(esp::Sender, esp::Receiver);

fn esp_verdict(result: Result<esp::Opened, Error>) -> Verdict {
    result.map(|opened| (opened.spi, opened.sequence_number, opened.payload.to_vec()))
}

impl<const EXTENDED: bool> Session for Esp<EXTENDED> {
    const MIN_PACKET_LEN: usize = 34;
    const FIRST_COUNTER: u64 = 1;
    const TOO_OLD: Error = if EXTENDED {
        Error::Authentication
    } else {
        Error::TooOld
    };

    fn new(id: u32) -> Self {
        let keymat = [id as u8; 36];
        let numbering = if EXTENDED {
            Numbering::Extended
        } else {
            Numbering::Standard
        };
        Self(
            esp::Sender::new(&keymat, id, numbering),
            esp::Receiver::new(&keymat, id, numbering),
        )
    }

    fn reserve(&self, id: u32, count: u64) -> Result<Self, Error> {
        Ok(Self(self.0.reserve(count)?, Self::new(id).1))
    }

    fn seal(&self, buffer: &mut [u8], len: usize) -> Result<Vec<u8>, Error> {
        self.0.seal(buffer, len, 4).map(|packet| packet.to_vec())
    }

    fn open(&self, packet: &mut [u8]) -> Verdict {
        esp_verdict(self.1.open(packet))
    }

    fn seal_batch(jobs: &mut [(&Self, Vec<u8>, usize)]) -> Vec<Result<Vec<u8>, Error>> {
        let mut results = Vec::new();
        esp::seal_batch(
            jobs.iter_mut()
                .map(|(session, buffer, len)| (&session.0, &mut buffer[..], *len, 4)),
            |i, result| push_at(&mut results, i, result.map(|packet| packet.to_vec())),
        );
        results
    }

    fn open_batch(sessions: &[Self], packets: &mut [Vec<u8>]) -> Vec<Verdict> {
        let mut results = Vec::new();
        esp::open_batch(
            packets.iter_mut().map(Vec::as_mut_slice),
            |id| Some(&sessions.get(id.checked_sub(1)? as usize)?.1),
            |i, result| push_at(&mut results, i, esp_verdict(result)),
        );
        results
    }
}

macro_rules! for_each_format {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn wireguard() { super::$test::<super::WireGuard>() }
            #[test]
            fn esp() { super::$test::<super::Esp<false>>() }
            #[test]
            fn esp_extended() { super::$test::<super::Esp<true>>() }
        }
    )*};
}

for_each_format!(
    damage_of_any_kind_changes_nothing,
    a_refused_seal_changes_nothing,
    the_window_has_its_stated_size,
    workers_get_disjoint_counters,
    a_sealed_batch_equals_single_calls,
    an_opened_batch_equals_single_calls,
    copies_in_one_batch_are_accepted_once,
    a_batch_can_overtake_its_own_packets,
    a_batch_fits_the_stated_stack,
    single_calls_and_batches_can_alternate,
);

fn damage_of_any_kind_changes_nothing<S: Session>() {
    let session = S::new(1);
    let mut packet = session.packet(&[9; 48]);
    for len in 0..packet.len() {
        let expected = if len < S::MIN_PACKET_LEN {
            Error::TooShort
        } else {
            Error::Authentication
        };
        assert_eq!(session.refuses(&packet[..len]), expected, "cut to {len}");
    }
    for (len, expected) in [(65_535, Error::Authentication), (65_536, Error::TooLong)] {
        let mut longer = packet.clone();
        longer.resize(len, 0);
        assert_eq!(session.refuses(&longer), expected);
    }
    for bit in 0..packet.len() * 8 {
        let mut damaged = packet.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        let error = session.refuses(&damaged);
        assert!(
            bit < 64 || error == Error::Authentication,
            "bit {bit}: {error:?}"
        );
    }
    assert_eq!(S::new(2).refuses(&packet), Error::UnknownSession);

    // Some of those claimed counters far ahead, and would have moved a careless window.
    let replay = packet.clone();
    assert_eq!(
        session.open(&mut packet),
        Ok((1, S::FIRST_COUNTER, vec![9; 48]))
    );
    assert_eq!(session.refuses(&replay), Error::Replayed);
}

fn a_refused_seal_changes_nothing<S: Session>() {
    let session = S::new(1);
    let needed = S::new(1).packet(&[7; 21]).len();
    let too_small = (0..needed).map(|size| (size, 21, Error::BufferTooSmall));
    let too_long = [65_504, 65_535, 65_536, usize::MAX].map(|len| (70_000, len, Error::TooLong));
    for (size, len, expected) in too_small.chain(too_long) {
        let mut buffer = vec![7; size];
        assert_eq!(
            session.seal(&mut buffer, len),
            Err(expected),
            "{len} bytes in {size}"
        );
        assert!(buffer.iter().all(|&byte| byte == 7));
    }

    let mut buffer = vec![7; needed + 8];
    assert_eq!(
        session.seal(&mut buffer, 21),
        Ok(S::new(1).packet(&[7; 21]))
    );
    assert_eq!(buffer[needed..], [7; 8]);
}

fn the_window_has_its_stated_size<S: Session>() {
    let session = S::new(1);
    let (outside, mut inside) = (session.packet(&[]), session.packet(&[]));
    session.skip(REPLAY_WINDOW - 2);
    session.open(&mut session.packet(&[])).unwrap();
    assert_eq!(session.refuses(&outside), S::TOO_OLD);
    assert_eq!(
        session.open(&mut inside),
        Ok((1, S::FIRST_COUNTER + 1, vec![]))
    );
}

fn workers_get_disjoint_counters<S: Session + Send + 'static>() {
    let session = S::new(1);
    let workers = [(); 4].map(|()| {
        let worker = session.reserve(1, 50).unwrap();
        std::thread::spawn(move || {
            let packets: Vec<_> = (0..50).map(|_| worker.packet(&[])).collect();
            let mut buffer = [7; 64];
            assert_eq!(worker.seal(&mut buffer, 0), Err(Error::Exhausted));
            assert_eq!(buffer, [7; 64]);
            assert_eq!(worker.reserve(1, 1).err(), Some(Error::Exhausted));
            packets
        })
    });
    assert_eq!(session.reserve(1, u64::MAX).err(), Some(Error::Exhausted));
    let mut packets = vec![session.packet(&[])];
    packets.extend(
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap()),
    );

    let counters: BTreeSet<_> = packets
        .iter_mut()
        .map(|packet| session.open(packet).unwrap().1)
        .collect();
    assert_eq!(
        counters,
        (S::FIRST_COUNTER..=S::FIRST_COUNTER + 200).collect()
    );
}

const BATCH_LENS: [usize; 9] = [0, 1, 2, 31, 32, 33, 64, 65, 200];

fn a_sealed_batch_equals_single_calls<S: Session>() {
    let mut rng = fastrand::Rng::with_seed(1);
    // The last session runs out on the way.
    let sessions = || {
        [
            S::new(1),
            S::new(2),
            S::new(3),
            S::new(4).reserve(4, 40).unwrap(),
        ]
    };
    let (batched, single) = (sessions(), sessions());
    for batch_len in BATCH_LENS {
        let (mut jobs, mut expected, mut expected_buffers) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..batch_len {
            let (id, len) = (rng.usize(..4), rng.usize(..1500));
            let mut buffer: Vec<u8> = (0..len + rng.usize(28..80)).map(|_| rng.u8(..)).collect();
            jobs.push((&batched[id], buffer.clone(), len));
            expected.push(single[id].seal(&mut buffer, len));
            expected_buffers.push(buffer);
        }
        assert_eq!(S::seal_batch(&mut jobs), expected);
        assert!(jobs.iter().map(|job| &job.1).eq(&expected_buffers));
    }
}

fn an_opened_batch_equals_single_calls<S: Session>() {
    let mut rng = fastrand::Rng::with_seed(2);
    let (batched, single) = ([1, 2, 3].map(S::new), [1, 2, 3, 4].map(S::new));
    let mut errors = BTreeSet::new();
    for batch_len in BATCH_LENS {
        let mut sent = Vec::new();
        while sent.len() < batch_len {
            let id = rng.usize(..4);
            let packet = single[id].packet(&vec![rng.u8(..); rng.usize(..1500)]);
            for _copy in 0..rng.usize(..3) {
                let mut copy = packet.clone();
                match rng.u8(..8) {
                    0 => copy.truncate(rng.usize(..32)),
                    1 => copy[rng.usize(HEADER_LEN..packet.len())] ^= 1,
                    _ => {}
                }
                sent.push((id, copy));
            }
        }
        sent.truncate(batch_len);
        rng.shuffle(&mut sent);

        let mut packets: Vec<_> = sent.iter().map(|(_, packet)| packet.clone()).collect();
        let verdicts = S::open_batch(&batched, &mut packets);
        assert_eq!(verdicts.len(), batch_len);
        for ((verdict, buffer), (id, mut packet)) in verdicts.into_iter().zip(packets).zip(sent) {
            // The last session is unknown to the batch, and its packets go to a stranger here.
            match (verdict, single[id % 3].open(&mut packet)) {
                // A damaged copy beside the original reaches the cipher before the window moves.
                (Err(Error::Authentication), Err(Error::Replayed)) => {}
                (verdict, expected) => {
                    assert_eq!(verdict, expected);
                    errors.extend(verdict.err().map(|error| format!("{error:?}")));
                }
            }
            assert_eq!(buffer, packet);
        }
    }
    assert!(
        errors
            .iter()
            .eq(["Authentication", "Replayed", "TooShort", "UnknownSession"])
    );
}

fn copies_in_one_batch_are_accepted_once<S: Session>() {
    let sessions = [S::new(1)];
    let genuine = sessions[0].packet(&[5; 32]);
    let mut packets = vec![genuine.clone(); 40];
    packets[0][HEADER_LEN] ^= 1;

    let verdicts = S::open_batch(&sessions, &mut packets);
    assert_eq!(
        verdicts[..2],
        [
            Err(Error::Authentication),
            Ok((1, S::FIRST_COUNTER, vec![5; 32]))
        ]
    );
    assert_eq!(verdicts[2..], vec![Err(Error::Replayed); 38]);
    assert!(packets[2..].iter().all(|packet| *packet == genuine));
}

fn a_batch_can_overtake_its_own_packets<S: Session>() {
    let sessions = [S::new(1)];
    let old = sessions[0].packet(&[5; 32]);
    sessions[0].skip(REPLAY_WINDOW);
    let mut packets = [sessions[0].packet(&[]), old.clone()];

    let verdicts = S::open_batch(&sessions, &mut packets);
    assert_eq!(
        verdicts,
        [
            Ok((1, S::FIRST_COUNTER + REPLAY_WINDOW + 1, vec![])),
            Err(Error::TooOld)
        ]
    );
    assert_eq!(packets[1], old);
}

/// A thread that outgrows its stack ends the whole test program.
fn a_batch_fits_the_stated_stack<S: Session + Send>() {
    let mut sessions = vec![S::new(1)];
    let sessions = &mut sessions;
    let exchange = move || {
        for len in [0, 64, 300, 1420, 9000] {
            let mut jobs = vec![(&sessions[0], vec![0; len + 64], len); 40];
            let mut packets: Vec<_> = S::seal_batch(&mut jobs).into_iter().flatten().collect();
            packets[0][HEADER_LEN] ^= 1;
            let verdicts = S::open_batch(sessions, &mut packets);
            assert_eq!(verdicts.iter().flatten().count(), 39);
        }
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(48 << 10);
        thread.spawn_scoped(scope, exchange).unwrap();
    });
}

fn single_calls_and_batches_can_alternate<S: Session>() {
    let (sessions, twin) = ([S::new(1)], S::new(1));
    for step in 0..200 {
        let job = |session| [(session, vec![0; 128], 64)];
        let packet = match step % 7 {
            0 => S::seal_batch(&mut job(&sessions[0])).remove(0).unwrap(),
            _ => sessions[0].packet(&[0; 64]),
        };
        assert_eq!(S::seal_batch(&mut job(&twin)), [Ok(packet.clone())]);
        let verdict = match step % 5 {
            0 => S::open_batch(&sessions, &mut [packet]).remove(0),
            _ => sessions[0].open(&mut { packet }),
        };
        assert_eq!(verdict, Ok((1, S::FIRST_COUNTER + step, vec![0; 64])));
    }
}
