//! The instance's allocator, and growing its memory in big steps.
//!
//! The allocator grows it 64 KiB at a time, and each growth costs more the larger the memory is. At a few hundred
//! megabytes that took more time than all the work.

/// Talc is quicker and smaller than the standard allocator. `Cap` only counts.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: cap::Cap<talc::wasm::WasmDynamicTalc> =
    cap::Cap::new(talc::wasm::new_wasm_dynamic_allocator(), usize::MAX);

/// Lets the sessions see how much is allocated, so that they keep their snapshots within budget.
pub fn start_metering() {
    #[cfg(target_arch = "wasm32")]
    logarium_session::memory::set_meter(|| ALLOCATOR.allocated() as u64);
}

/// Call it before work that may allocate a lot. While there is room, it costs next to nothing.
pub fn make_room() {
    #[cfg(target_arch = "wasm32")]
    {
        let size = core::arch::wasm32::memory_size(0) << 16;
        let mut room = Vec::<u8>::new();
        room.try_reserve_exact((size / 32).max(2 << 20)).ok();
        std::hint::black_box(room);
    }
}
