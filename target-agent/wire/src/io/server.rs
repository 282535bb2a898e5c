//! Carrying out one client's requests, each once. A core and the host both serve with this.

use super::{Call, FILES, Failure, MAX_BODY, Mode, Origin, Reply, Request, console, split};

const HEAD: usize = size_of::<Reply>();

/// What a server offers. By default it has no input, and takes printing without showing it: the
/// debugger reads that from the trace.
pub trait Files {
    /// An open file.
    type File;

    /// Opens the file at `path`, which is whatever the client wrote.
    fn open(&mut self, path: &str, mode: Mode) -> Result<Self::File, Failure>;

    /// Fills the start of `bytes`, and says how much. 0 is the end of the file.
    fn read(&mut self, file: &mut Self::File, bytes: &mut [u8]) -> Result<usize, Failure>;

    /// Writes the start of `bytes`, and says how much.
    fn write(&mut self, file: &mut Self::File, bytes: &[u8]) -> Result<usize, Failure>;

    /// Moves to `offset` from `origin`, and gives the new position.
    fn seek(&mut self, file: &mut Self::File, origin: Origin, offset: i32) -> Result<u32, Failure>;

    /// Closes a file, also one that its client left open.
    fn close(&mut self, _file: Self::File) -> Result<(), Failure> {
        Ok(())
    }

    /// The console's next byte, or `None` at its end. It fails with [`Failure::Later`] rather than
    /// wait.
    fn input(&mut self) -> Result<Option<u8>, Failure> {
        Ok(None)
    }

    /// Shows what the client printed, to its errors if it `is_complaint`.
    fn print(&mut self, _bytes: &[u8], _is_complaint: bool) {}
}

/// One client's open files, and the reply that it may ask for again.
pub struct Server<F: Files> {
    open: Table<F>,
    /// The latest request, and the length of its reply.
    answered: Option<(Request, usize)>,
    reply: [u8; HEAD + MAX_BODY],
}

impl<F: Files> Default for Server<F> {
    fn default() -> Self {
        Self { open: Table([const { None }; _]), answered: None, reply: [0; _] }
    }
}

impl<F: Files> Server<F> {
    /// The reply to `message`, in at most `room` bytes. `None` if it is too short to be a request,
    /// or there is no room for any reply.
    pub fn answer(&mut self, files: &mut F, message: &[u8], room: usize) -> Option<&[u8]> {
        let (request, body) = split::<Request>(message)?;
        if self.answered.is_none_or(|(latest, _)| latest != request) {
            let room = room.min(self.reply.len());
            let (head, data) = self.reply[..room].split_at_mut_checked(HEAD)?;
            let (value, failure) = match self.open.carry_out(files, request, body, data) {
                Ok(value) => (value, 0),
                Err(failure) => (0, failure as u8),
            };
            let reply = Reply { sequence: request.sequence, failure, spare: 0, value };
            head.copy_from_slice(bytemuck::bytes_of(&reply));
            let read = if request.call == Call::Read as u8 { value as usize } else { 0 };
            self.answered = Some((request, HEAD + read));
        }
        self.reply.get(..self.answered?.1)
    }

    /// Closes the client's files and forgets its latest request, whose number the next may use.
    pub fn end_client(&mut self, files: &mut F) {
        self.answered = None;
        for (file, _) in self.open.0.iter_mut().filter_map(Option::take) {
            _ = files.close(file);
        }
    }
}

type Place<F> = Option<(<F as Files>::File, Mode)>;

struct Table<F: Files>([Place<F>; (FILES.end - FILES.start) as usize]);

impl<F: Files> Table<F> {
    /// Gives the reply's value. What is read goes into `data`.
    fn carry_out(
        &mut self,
        files: &mut F,
        request: Request,
        body: &[u8],
        data: &mut [u8],
    ) -> Result<u32, Failure> {
        let Request { file, how, amount, .. } = request;
        match Call::from_code(request.call).ok_or(Failure::Invalid)? {
            Call::Open => {
                let mode = Mode::from_code(how).ok_or(Failure::Invalid)?;
                let path = str::from_utf8(body).map_err(|_| Failure::Invalid)?;
                let place = self.place(file)?;
                // Its client never heard that it was opened, or its close was lost.
                if let Some((forgotten, _)) = place.take() {
                    _ = files.close(forgotten);
                }
                *place = Some((files.open(path, mode)?, mode));
                Ok(file.into())
            }
            Call::Read => {
                let wanted = usize::try_from(amount).map_err(|_| Failure::Invalid)?.min(data.len());
                let len = match file {
                    console::INPUT => read_line(files, &mut data[..wanted])?,
                    _ => files.read(self.file(file, Some(Mode::Append))?, &mut data[..wanted])?,
                };
                Ok(len.min(wanted) as u32)
            }
            Call::Write if matches!(file, console::OUTPUT | console::ERRORS) => {
                files.print(body, file == console::ERRORS);
                Ok(body.len() as u32)
            }
            Call::Write => Ok(files.write(self.file(file, Some(Mode::Read))?, body)? as u32),
            Call::Seek => {
                let origin = Origin::from_code(how).ok_or(Failure::Invalid)?;
                files.seek(self.file(file, None)?, origin, amount)
            }
            Call::Close => {
                let (file, _) = self.place(file)?.take().ok_or(Failure::BadFile)?;
                files.close(file).map(|()| 0)
            }
        }
    }

    fn place(&mut self, file: u8) -> Result<&mut Place<F>, Failure> {
        self.0.get_mut(usize::from(file.wrapping_sub(FILES.start))).ok_or(Failure::BadFile)
    }

    /// An open file, unless it was opened in the `wrong` mode.
    fn file(&mut self, file: u8, wrong: Option<Mode>) -> Result<&mut F::File, Failure> {
        match self.place(file)? {
            Some((file, mode)) if Some(*mode) != wrong => Ok(file),
            _ => Err(Failure::BadFile),
        }
    }
}

/// Stops after a newline, so that a client needs nowhere to keep the lines that follow.
fn read_line(files: &mut impl Files, line: &mut [u8]) -> Result<usize, Failure> {
    let mut len = 0;
    while len < line.len() && !line[..len].ends_with(b"\n") {
        match files.input() {
            Ok(Some(byte)) => line[len] = byte,
            Err(failure) if len == 0 => return Err(failure),
            _ => break,
        }
        len += 1;
    }
    Ok(len)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every file reads as a count of the bytes that have been read from any.
    #[derive(Default)]
    struct Counter {
        read: u8,
        open: u8,
        typed: &'static [u8],
    }

    impl Files for Counter {
        type File = ();

        fn open(&mut self, _: &str, _: Mode) -> Result<(), Failure> {
            self.open += 1;
            Ok(())
        }

        fn read(&mut self, (): &mut (), bytes: &mut [u8]) -> Result<usize, Failure> {
            bytes.fill_with(|| (self.read, self.read += 1).0);
            Ok(bytes.len())
        }

        fn write(&mut self, (): &mut (), bytes: &[u8]) -> Result<usize, Failure> {
            Ok(bytes.len())
        }

        fn seek(&mut self, (): &mut (), _: Origin, _: i32) -> Result<u32, Failure> {
            Ok(0)
        }

        fn close(&mut self, (): ()) -> Result<(), Failure> {
            self.open -= 1;
            Ok(())
        }

        fn input(&mut self) -> Result<Option<u8>, Failure> {
            self.typed.split_off_first().map(|&byte| Some(byte)).ok_or(Failure::Later)
        }
    }

    #[derive(Default)]
    struct Bench(Server<Counter>, Counter);

    impl Bench {
        fn ask(&mut self, head: [u8; 4], amount: i32) -> Result<&[u8], Failure> {
            let [sequence, call, file, how] = head;
            let request = Request { sequence, call, file, how, amount };
            let reply = self.0.answer(&mut self.1, bytemuck::bytes_of(&request), HEAD + 4);
            let (reply, body) = split::<Reply>(reply.unwrap()).unwrap();
            assert_eq!(reply.sequence, sequence);
            Failure::from_code(reply.failure).map_or(Ok(body), Err)
        }
    }

    const OPEN: u8 = Call::Open as u8;
    const READ: u8 = Call::Read as u8;

    #[test]
    fn a_repeat_has_no_second_effect_but_a_new_client_may_reuse_its_number() {
        let mut bench = Bench::default();
        bench.ask([1, OPEN, 3, Mode::Read as u8], 0).unwrap();
        for (sequence, expected) in [(2, [0, 1]), (2, [0, 1]), (3, [2, 3]), (3, [2, 3])] {
            assert_eq!(bench.ask([sequence, READ, 3, 0], 2), Ok(&expected[..]));
        }
        bench.ask([4, OPEN, 3, Mode::Read as u8], 0).unwrap();
        assert_eq!(bench.1.open, 1);
        assert_eq!(bench.ask([5, READ, 3, 0], i32::MAX), Ok(&[4, 5, 6, 7][..]));

        bench.0.end_client(&mut bench.1);
        assert_eq!(bench.1.open, 0);
        assert_eq!(bench.ask([5, READ, 3, 0], i32::MAX), Err(Failure::BadFile));
    }

    #[test]
    fn input_comes_a_line_at_a_time() {
        let mut bench = Bench(Server::default(), Counter { typed: b"a\nb", ..Counter::default() });
        for (sequence, expected) in (1..).zip([Ok(&b"a\n"[..]), Ok(b"b"), Err(Failure::Later)]) {
            assert_eq!(bench.ask([sequence, READ, console::INPUT, 0], 4), expected);
        }
    }

    #[test]
    fn nonsense_is_refused() {
        let mut bench = Bench::default();
        bench.ask([0, OPEN, 3, Mode::Read as u8], 0).unwrap();
        for (head, amount, failure) in [
            ([1, 99, 3, 0], 0, Failure::Invalid),
            ([2, OPEN, 4, 99], 0, Failure::Invalid),
            ([3, READ, 3, 0], -1, Failure::Invalid),
            ([4, Call::Seek as u8, 3, 99], 0, Failure::Invalid),
            ([5, OPEN, FILES.end, Mode::Read as u8], 0, Failure::BadFile),
            ([6, READ, console::OUTPUT, 0], 1, Failure::BadFile),
            ([7, Call::Write as u8, 3, 0], 0, Failure::BadFile),
            ([8, Call::Close as u8, 4, 0], 0, Failure::BadFile),
        ] {
            assert_eq!(bench.ask(head, amount), Err(failure), "{head:?}");
        }
        assert_eq!(bench.0.answer(&mut bench.1, &[9, READ], 64), None);
    }
}
