//! Runs the seeds from FIRST up to END. `npm run simulate` starts one of these on each core.

use std::process::ExitCode;

use logarium_session::simulation::run_seed;

fn main() -> ExitCode {
    let numbers: Vec<u64> = std::env::args().skip(1).map(|word| word.parse().expect("a seed")).collect();
    let [first, end] = numbers[..] else { panic!("usage: simulate FIRST END") };
    let (mut intact, mut safe, mut exempt, mut compared, mut failed) = (0, 0, 0, 0, 0);
    for seed in first..end {
        match run_seed(seed, None) {
            Ok(premises) => {
                intact += u64::from(premises.files_intact);
                safe += u64::from(premises.elections_safe);
                compared += u64::from(premises.clocks_compared);
                exempt += u64::from(!premises.base_offsets_intact);
            }
            Err(counterexample) => {
                println!("# Seed {seed} fails.\n{counterexample}\n");
                failed += 1;
            }
        }
    }
    println!(
        "# Seeds {first}..{end}: {failed} failed. {intact} kept their files intact, and {safe} had only safe elections. \
         {exempt} had a base offset corrupted. In {compared}, the clocks were compared."
    );
    ExitCode::from(u8::from(failed > 0))
}
