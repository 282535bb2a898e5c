//! The device registers that this crate uses, at their secure addresses.
#![allow(unsafe_code)]

#[derive(Clone, Copy)]
pub(crate) struct Register(usize);

/// The number of the core that reads it.
pub(crate) const CORE_ID: Register = Register(0x5001_f000);
/// Where core 1 finds its stack pointer and its first instruction.
pub(crate) const CORE1_VECTORS: Register = Register(0x5002_1114);
/// A bit for each core that is held back from starting.
pub(crate) const CORES_WAITING: Register = Register(0x5002_1118);
/// The FPGA's cycle counter.
pub(crate) const COUNTER: Register = Register(0x5030_2018);
/// By line and then core: raises an interrupt from one of the two message handling units.
pub(crate) const DOORBELL_SET: [[Register; 2]; 2] =
    [pair(0x5000_3004, 0x10), pair(0x5000_4004, 0x10)];
/// Lowers it.
pub(crate) const DOORBELL_CLEAR: [[Register; 2]; 2] =
    [pair(0x5000_3008, 0x10), pair(0x5000_4008, 0x10)];

// The two simple timers.
pub(crate) const METRONOME_CONTROL: [Register; 2] = pair(0x5000_0000, 0x1000);
pub(crate) const METRONOME_RELOAD: [Register; 2] = pair(0x5000_0008, 0x1000);
pub(crate) const METRONOME_CLEAR: [Register; 2] = pair(0x5000_000c, 0x1000);

// The first PL081, and its two channels.
pub(crate) const DMA_ERROR_CLEAR: Register = Register(0x5011_0010);
pub(crate) const DMA_ERRORS: Register = Register(0x5011_0018);
pub(crate) const DMA_BUSY: Register = Register(0x5011_001c);
pub(crate) const DMA_CONFIG: Register = Register(0x5011_0030);
pub(crate) const DMA_SOURCE: [Register; 2] = pair(0x5011_0100, 0x20);
pub(crate) const DMA_DESTINATION: [Register; 2] = pair(0x5011_0104, 0x20);
pub(crate) const DMA_LINK: [Register; 2] = pair(0x5011_0108, 0x20);
pub(crate) const DMA_CONTROL: [Register; 2] = pair(0x5011_010c, 0x20);
pub(crate) const DMA_CHANNEL_CONFIG: [Register; 2] = pair(0x5011_0110, 0x20);

// The two halves of the dual timer.
pub(crate) const TIMER_LOAD: [Register; 2] = pair(0x5000_2000, 0x20);
pub(crate) const TIMER_VALUE: [Register; 2] = pair(0x5000_2004, 0x20);
pub(crate) const TIMER_CONTROL: [Register; 2] = pair(0x5000_2008, 0x20);

// The first UART.
pub(crate) const UART_DATA: Register = Register(0x5020_0000);
pub(crate) const UART_STATE: Register = Register(0x5020_0004);
pub(crate) const UART_CONTROL: Register = Register(0x5020_0008);
pub(crate) const UART_INTERRUPT_CLEAR: Register = Register(0x5020_000c);
pub(crate) const UART_DIVIDER: Register = Register(0x5020_0010);

// Each core has its own of these.
pub(crate) const SYSTICK_CONTROL: Register = Register(0xe000_e010);
pub(crate) const SYSTICK_RELOAD: Register = Register(0xe000_e014);
pub(crate) const SYSTICK_VALUE: Register = Register(0xe000_e018);
pub(crate) const INTERRUPT_ENABLE: Register = Register(0xe000_e100);
pub(crate) const INTERRUPT_ENABLE_FROM_32: Register = Register(0xe000_e104);
pub(crate) const INTERRUPT_DISABLE: Register = Register(0xe000_e180);
pub(crate) const INTERRUPT_DISABLE_FROM_32: Register = Register(0xe000_e184);
pub(crate) const INTERRUPT_UNPEND: [Register; 2] = pair(0xe000_e280, 4);
pub(crate) const INTERRUPTS_ACTIVE: [Register; 2] = pair(0xe000_e300, 4);
pub(crate) const INTERRUPT_PRIORITIES: [Register; 2] = pair(0xe000_e400, 4);
pub(crate) const VECTOR_TABLE: Register = Register(0xe000_ed08);
pub(crate) const SYSTEM_HANDLERS: Register = Register(0xe000_ed24);
pub(crate) const FAULT_STATUS: [Register; 2] = pair(0xe000_ed28, 4);

const fn pair(first: usize, stride: usize) -> [Register; 2] {
    [Register(first), Register(first + stride)]
}

impl Register {
    pub(crate) const fn pointer(self) -> *mut u32 {
        self.0 as *mut u32
    }

    pub(crate) fn read(self) -> u32 {
        // SAFETY: one of the registers above, which either core may use at any time.
        unsafe { self.pointer().read_volatile() }
    }

    pub(crate) fn write(self, value: u32) {
        // SAFETY: as for `read`.
        unsafe { self.pointer().write_volatile(value) }
    }
}
