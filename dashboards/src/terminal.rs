//! Takes the terminal, and gives it back on every way out.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;
use std::panic;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::style::Print;
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::widgets::Widget;

/// Room for a whole frame, so that the terminal never shows half of one.
const FRAME_BYTES: usize = 1 << 16;

/// Changed only under the lock of standard output, which a thread that panics can take again.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Likewise.
static HAS_MOUSE: AtomicBool = AtomicBool::new(false);

/// Asks for presses and drags alone. Every move of the pointer would flood a slow link.
const ONLY_WITH_A_BUTTON: &str = if cfg!(windows) { "" } else { "\x1b[?1003l\x1b[?1002h" };

/// The terminal in raw mode, on its alternate screen.
pub(crate) struct Screen {
    /// Its own drop panics if the terminal has hung up.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
}

impl Screen {
    pub fn take() -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(give_back_on_panic);
        // The theme has heeded `NO_COLOR`, unless the user has asked for colours all the same.
        crossterm::style::force_color_output(true);
        let backend = CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, io::stdout()));
        let screen = Self { terminal: ManuallyDrop::new(Terminal::new(backend)?) };
        let mut stdout = io::stdout().lock();
        IS_TAKEN.store(true, Ordering::Relaxed);
        terminal::enable_raw_mode()?;
        execute!(stdout, EnterAlternateScreen, terminal::Clear(terminal::ClearType::All))?;
        // An old Windows console cannot, and there a paste comes as keys.
        let _ = execute!(stdout, EnableBracketedPaste);
        Ok(screen)
    }

    /// Fails once a panic has given the terminal back.
    pub fn check(&self) -> io::Result<()> {
        let is_taken = IS_TAKEN.load(Ordering::Relaxed);
        is_taken.then_some(()).ok_or_else(|| io::Error::other("another thread panicked"))
    }

    /// Has the terminal report the mouse, or use it to select text.
    pub fn take_mouse(&self, is_wanted: bool) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        self.check()?;
        match (HAS_MOUSE.swap(is_wanted, Ordering::Relaxed), is_wanted) {
            (false, true) => execute!(stdout, EnableMouseCapture, Print(ONLY_WITH_A_BUTTON)),
            (true, false) => execute!(stdout, DisableMouseCapture),
            _ => Ok(()),
        }
    }

    pub fn copy(&self, text: &str) -> io::Result<()> {
        match execute!(io::stdout().lock(), CopyToClipboard::to_clipboard_from(text)) {
            // An old Windows console cannot, which is no reason to end the trace.
            Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(()),
            result => result,
        }
    }

    pub fn draw(&mut self, widget: impl Widget) -> io::Result<()> {
        let _stdout = io::stdout().lock();
        self.check()?;
        self.terminal.draw(|frame| frame.render_widget(widget, frame.area())).map(drop)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

fn give_back() {
    let mut stdout = io::stdout().lock();
    if IS_TAKEN.swap(false, Ordering::Relaxed) {
        // These fail only if the terminal is gone, and then there is nothing to restore.
        if HAS_MOUSE.swap(false, Ordering::Relaxed) {
            let _ = execute!(stdout, DisableMouseCapture);
        }
        let _ = terminal::disable_raw_mode();
        let _ = execute!(stdout, LeaveAlternateScreen, cursor::Show, DisableBracketedPaste);
    }
}

fn give_back_on_panic() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        // Dropping the screen waits for this lock, so the process outlasts the report.
        let _stdout = IS_TAKEN.load(Ordering::Relaxed).then(|| {
            let stdout = io::stdout().lock();
            give_back();
            stdout
        });
        report(panic);
    }));
}
