//! The integer matrix kernels: one tile of six rows by sixteen columns, for each instruction set.
//!
//! All give the same exact sums. Without VNNI the cost of int8 is in widening each product to 32 bits, so the AVX2
//! and portable kernels add up a whole group in 16 bits first. `quantize` picks scales so that this cannot overflow.

use std::ops::Range;

pub const TILE_ROWS: usize = 6;
pub const TILE_COLUMNS: usize = 16;
/// Inputs summed before widening. At 64, widening is a sixteenth of the work and the bound costs next to no precision.
pub const GROUP: usize = 64;
/// Each step takes four inputs.
pub const STEPS: usize = GROUP / 4;

/// One group of a tile's inputs: for each row, its values plus the zero point.
pub type Inputs = [[u8; GROUP]; TILE_ROWS];
/// One group of sixteen columns: a line a step, with four weights a column. The last line holds, for each column's
/// two lanes, the wrapped 16-bit sum that cancels the zero point.
pub type Weights = [[i8; 4 * TILE_COLUMNS]; STEPS + 1];
pub type Sums = [[i32; TILE_COLUMNS]; TILE_ROWS];

/// Proof that this processor can run a kernel: only `available` makes one.
#[derive(Debug, Clone, Copy)]
pub struct Kernel(Instructions);

#[derive(Debug, Clone, Copy)]
enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Vnni,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    Portable,
}

impl Kernel {
    /// The kernels that run here, fastest first.
    pub fn available() -> impl Iterator<Item = Kernel> {
        let kernels = [
            #[cfg(target_arch = "x86_64")]
            (Instructions::Vnni, is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni")),
            #[cfg(target_arch = "x86_64")]
            (Instructions::Avx2, is_x86_feature_detected!("avx2")),
            (Instructions::Portable, true),
        ];
        kernels.into_iter().filter(|(_, runs)| *runs).map(|(instructions, _)| Kernel(instructions))
    }

    pub fn fastest() -> Kernel {
        Self::available().next().unwrap_or(Kernel(Instructions::Portable))
    }

    /// The sums of `(input - zero) * weight`. Meanwhile, some lines of each group of other weights are fetched.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    #[allow(unsafe_code)]
    pub fn tile(self, inputs: &[Inputs], weights: &[Weights], zero: u8, upcoming: (&[Weights], Range<usize>)) -> Sums {
        match self.0 {
            // SAFETY: `available` found the features that this function is compiled for.
            #[cfg(target_arch = "x86_64")]
            Instructions::Vnni => unsafe { x86::vnni(inputs, weights, zero) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => unsafe { x86::avx2(inputs, weights, upcoming) },
            Instructions::Portable => portable(inputs, weights, zero),
        }
    }
}

/// Shaped so that the compiler turns it into 16-bit multiply-adds on NEON and SSE2.
fn portable(inputs: &[Inputs], weights: &[Weights], zero: u8) -> Sums {
    let mut sums = Sums::default();
    for (inputs, weights) in inputs.iter().zip(weights) {
        for (sums, row) in sums.iter_mut().zip(inputs) {
            let row = row.map(|input| i16::from(input) - i16::from(zero));
            let mut narrow = [0i16; 4 * TILE_COLUMNS];
            for (four, line) in row.as_chunks::<4>().0.iter().zip(weights) {
                for (index, (sum, weight)) in narrow.iter_mut().zip(line).enumerate() {
                    *sum = sum.wrapping_add(four[index % 4].wrapping_mul(i16::from(*weight)));
                }
            }
            for (sum, four) in sums.iter_mut().zip(narrow.as_chunks::<4>().0) {
                *sum += four.iter().map(|&part| i32::from(part)).sum::<i32>();
            }
        }
    }
    sums
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::asm;
    use std::arch::x86_64::*;
    use std::ops::Range;

    use bytemuck::cast;

    use super::{Inputs, STEPS, Sums, TILE_ROWS, Weights};

    #[inline(always)]
    fn four(row: &[u8], step: usize) -> i32 {
        i32::from_ne_bytes(row.as_chunks::<4>().0[step])
    }

    #[target_feature(enable = "avx2")]
    #[allow(unsafe_code)]
    pub fn avx2(inputs: &[Inputs], weights: &[Weights], (upcoming, lines): (&[Weights], Range<usize>)) -> Sums {
        let mut sums = [[_mm256_setzero_si256(); 2]; TILE_ROWS];
        for ((inputs, weights), upcoming) in inputs.iter().zip(weights).zip(upcoming) {
            for line in upcoming.get(lines.clone()).unwrap_or_default() {
                _mm_prefetch::<_MM_HINT_T1>(line.as_ptr());
            }
            let mut narrow: [[__m256i; 2]; TILE_ROWS] = [cast(weights[STEPS]); TILE_ROWS];
            for pair in 0..STEPS / 2 {
                for step in [2 * pair, 2 * pair + 1] {
                    let [left, right]: [__m256i; 2] = cast(weights[step]);
                    for ([left_sum, right_sum], row) in narrow.iter_mut().zip(inputs) {
                        // Assembly fixes the order of the additions, so that the twelve sums stay in registers.
                        // SAFETY: touches registers only, with instructions that this function's feature provides.
                        unsafe {
                            asm!(
                                "vpmaddubsw {product}, {input}, {left}",
                                "vpmaddubsw {input}, {input}, {right}",
                                "vpaddw {left_sum}, {left_sum}, {product}",
                                "vpaddw {right_sum}, {right_sum}, {input}",
                                input = inout(ymm_reg) _mm256_set1_epi32(four(row, step)) => _,
                                product = out(ymm_reg) _,
                                left = in(ymm_reg) left,
                                right = in(ymm_reg) right,
                                left_sum = inout(ymm_reg) *left_sum,
                                right_sum = inout(ymm_reg) *right_sum,
                                options(nomem, nostack, preserves_flags),
                            );
                        }
                    }
                }
            }
            for (sum, narrow) in sums.as_flattened_mut().iter_mut().zip(narrow.as_flattened()) {
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(*narrow, _mm256_set1_epi16(1)));
            }
        }
        cast(sums)
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    pub fn vnni(inputs: &[Inputs], weights: &[Weights], zero: u8) -> Sums {
        let zeros = _mm512_set1_epi8(zero.cast_signed());
        let mut sums = [_mm512_setzero_si512(); TILE_ROWS];
        let mut excess = _mm512_setzero_si512();
        for (inputs, weights) in inputs.iter().zip(weights) {
            for (step, line) in weights[..STEPS].iter().enumerate() {
                let [left, right]: [__m256i; 2] = cast(*line);
                let line = _mm512_inserti64x4::<1>(_mm512_castsi256_si512(left), right);
                excess = _mm512_dpbusd_epi32(excess, zeros, line);
                for (sum, row) in sums.iter_mut().zip(inputs) {
                    *sum = _mm512_dpbusd_epi32(*sum, _mm512_set1_epi32(four(row, step)), line);
                }
            }
        }
        let mut halves = [[_mm256_setzero_si256(); 2]; TILE_ROWS];
        for (halves, sum) in halves.iter_mut().zip(sums) {
            let sum = _mm512_sub_epi32(sum, excess);
            *halves = [_mm512_castsi512_si256(sum), _mm512_extracti64x4_epi64::<1>(sum)];
        }
        cast(halves)
    }
}
