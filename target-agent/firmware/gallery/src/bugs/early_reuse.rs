//! The next picture is drawn while the display's driver is still sending the last from the same
//! buffer.
#![allow(unsafe_code)]

use core::cell::Cell;

use an521::time::sleep_ticks;
use ipcscope_agent::{CallKind, Line, Name, Object, Phase, Point, Spec, Tracer};

use crate::Ending;

const ROWS: usize = 8;
type Picture = [[u8; 16]; ROWS];

pub fn run(fixed: bool) -> Ending {
    let picture = Cell::new(Picture::default());
    let (mut display, mut shade) = (Display::new(&picture), 0u8);
    loop {
        display.flush();
        shade = shade.wrapping_add(1);
        if fixed {
            display.wait();
        }
        picture.set([[shade; _]; _]);
        display.wait();
    }
}

/// Sends a picture by DMA, with no copy of its own.
struct Display<'a> {
    picture: &'a Cell<Picture>,
    panel: Picture,
    rows_sent: usize,
    sends: Option<Point>,
}

impl<'a> Display<'a> {
    fn new(picture: &'a Cell<Picture>) -> Self {
        let sends = Tracer::current().map(|tracer| {
            let flush = tracer.create(Object::call(1, Name::Static("flush"), CallKind::Message));
            tracer.point(Spec::ask(flush, 1).capture(Spec::CHECKSUM))
        });
        Self { picture, panel: Picture::default(), rows_sent: ROWS, sends }
    }

    /// Starts to send. The picture must be left alone until [`Display::wait`] returns.
    #[track_caller]
    fn flush(&mut self) {
        self.trace(Phase::Asked, Line::caller());
        self.rows_sent = 0;
        self.send_row();
    }

    #[track_caller]
    fn wait(&mut self) {
        if self.rows_sent < ROWS {
            (self.rows_sent..ROWS).for_each(|_| self.send_row());
            self.trace(Phase::Answered, Line::caller());
        }
    }

    fn send_row(&mut self) {
        let from = self.picture.as_ptr().cast::<[u8; 16]>().wrapping_add(self.rows_sent);
        let to = &mut self.panel[self.rows_sent];
        // SAFETY: a row of each, and the copy is over when it returns.
        _ = unsafe { an521::dma::copy(from.cast(), to.as_mut_ptr(), to.len()) };
        self.rows_sent += 1;
        sleep_ticks(2);
    }

    fn trace(&self, phase: Phase, line: Line) {
        if let Some(sends) = self.sends {
            sends.at(line).capture(self.picture.get().as_flattened());
            sends.ask(phase, 0);
        }
    }
}
