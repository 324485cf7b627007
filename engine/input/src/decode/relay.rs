//! Decompresses on a second thread, so that the first has only to take the text apart.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, Scope};

use super::format::Codec;
use super::stream::Stream;
use crate::split::{BLOCK, in_bulk};

/// How many blocks may wait for the reader. They bridge the time that it spends on matching.
const AHEAD: usize = 16;

/// What another thread decompresses. That thread ends once this is dropped.
pub struct Relay {
    blocks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
}

impl Relay {
    /// Fails if the system refuses the thread.
    pub fn start<'s>(scope: &'s Scope<'s, '_>, codec: Codec, input: &'s [u8]) -> io::Result<Relay> {
        let (sender, blocks) = mpsc::sync_channel(AHEAD);
        let send = move |block| sender.send(block).map_err(io::Error::other);
        let decompress = move || {
            let decoder = codec.decoder(Stream::whole(input));
            let sent = decoder.and_then(|decoder| {
                // A decoder drops what it made in the read that failed. So that the same lines
                // are kept on any number of threads, it is read as a `Stream` would read it.
                let mut fill = in_bulk(decoder, usize::MAX);
                loop {
                    let mut block = Vec::new();
                    let filled = fill(&mut block, BLOCK);
                    send(Ok(block))?;
                    if filled? < BLOCK {
                        return Ok(());
                    }
                }
            });
            // It fails only if the reader is gone.
            let _ = sent.or_else(|error| send(Err(error)));
        };
        thread::Builder::new().name("decompress".into()).spawn_scoped(scope, decompress)?;
        Ok(Relay { blocks, current: Cursor::default() })
    }
}

impl Read for Relay {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.current.read(out)?;
            if read > 0 || out.is_empty() {
                return Ok(read);
            }
            let Ok(block) = self.blocks.recv() else { return Ok(0) };
            self.current = Cursor::new(block?);
        }
    }
}
