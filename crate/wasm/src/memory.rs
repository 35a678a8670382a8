//! The instance's allocator, and growing its memory in big steps.
//!
//! The allocator grows it 64 KiB at a time, and each growth costs more the larger the memory is. At a few hundred
//! megabytes that took more time than all the work.

/// It is quicker and smaller than the standard one.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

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
