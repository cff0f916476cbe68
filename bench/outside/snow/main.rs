//! A worker (see bench/src/worker.rs) for snow's transport messages. Its cases are `write` and `read`.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

fn main() -> Result<(), Box<dyn Error>> {
    let builder = || snow::Builder::new("Noise_NN_25519_ChaChaPoly_SHA256".parse().unwrap());
    let (mut one, mut other) = (builder().build_initiator()?, builder().build_responder()?);
    let (mut wire, mut opened) = (vec![0; 65535], vec![0; 65535]);
    let len = one.write_message(b"", &mut wire)?;
    other.read_message(&wire[..len], &mut opened)?;
    let len = other.write_message(b"", &mut wire)?;
    one.read_message(&wire[..len], &mut opened)?;
    let (mut sender, mut receiver) = (one.into_transport_mode()?, other.into_transport_mode()?);

    println!("snow 0.10.3");
    for request in std::io::stdin().lines() {
        let request = request?;
        let [messages, len, case] = request.split(' ').collect::<Vec<_>>()[..] else {
            return Err(request.into());
        };
        let (messages, text): (u32, _) = (messages.parse()?, vec![7; len.parse()?]);
        let (writing, mut nonce) = (case == "write", sender.sending_nonce());
        let end = sender.write_message(&text, &mut wire)?;
        let start = Instant::now();
        for _ in 0..messages {
            if writing {
                nonce = sender.sending_nonce();
                sender.write_message(black_box(&text), &mut wire)?;
            } else {
                receiver.set_receiving_nonce(nonce);
                receiver.read_message(black_box(&wire[..end]), &mut opened)?;
            }
        }
        let elapsed = start.elapsed();
        receiver.set_receiving_nonce(nonce);
        let len = receiver.read_message(&wire[..end], &mut opened)?;
        assert_eq!(opened[..len], text);
        println!("{}", elapsed.as_nanos() as f64 / f64::from(messages));
    }
    Ok(())
}
