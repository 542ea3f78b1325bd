//! The integer matrix kernels, one for each instruction set: a tile of six rows by some panels of sixteen columns.
//!
//! All give the same exact sums. Without VNNI the cost of int8 is in widening each product to 32 bits, so the AVX2
//! and portable kernels add up a whole group in 16 bits first. `quantize` picks scales so that this cannot overflow.

use std::ops::Range;

pub const TILE_ROWS: usize = 6;
pub const TILE_COLUMNS: usize = 16;
pub const MAX_PANELS: usize = 4;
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

/// The panels that one call multiplies, end to end.
pub struct Strip<'a> {
    pub weights: &'a [Weights],
    /// For each column, the 32-bit sum that cancels the zero point.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub cancels: &'a [[i32; TILE_COLUMNS]],
    pub zero: u8,
    /// As many weights again, which are needed next.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub next: &'a [Weights],
}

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

    /// How many panels a call of `tile` takes.
    pub fn panels(self) -> usize {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Vnni => MAX_PANELS,
            _ => 1,
        }
    }

    /// Writes the sums of `(input - zero) * weight` for each panel. Meanwhile it fetches `lines` of each group of the
    /// next strip.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    #[allow(unsafe_code)]
    pub fn tile(self, inputs: &[Inputs], strip: &Strip, lines: Range<usize>, sums: &mut [Sums; MAX_PANELS]) {
        match self.0 {
            // SAFETY: `available` found the features that this function is compiled for.
            #[cfg(target_arch = "x86_64")]
            Instructions::Vnni => unsafe { x86::vnni(inputs, strip, lines, sums) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => sums[0] = unsafe { x86::avx2(inputs, strip.weights, (strip.next, lines)) },
            Instructions::Portable => sums[0] = portable(inputs, strip.weights, strip.zero),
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

    use super::{Inputs, MAX_PANELS, STEPS, Strip, Sums, TILE_ROWS, Weights};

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

    /// Four panels at once: 24 sums in registers, so that ten loads feed 24 multiplications.
    #[target_feature(enable = "avx512f,avx512vnni")]
    pub fn vnni(inputs: &[Inputs], strip: &Strip, lines: Range<usize>, results: &mut [Sums; MAX_PANELS]) {
        let groups = inputs.len();
        let mut sums = [[_mm512_setzero_si512(); TILE_ROWS]; MAX_PANELS];
        for (sums, cancel) in sums.iter_mut().zip(&strip.cancels[..MAX_PANELS]) {
            *sums = [joined(cast(*cancel)); TILE_ROWS];
        }
        for (group, inputs) in inputs.iter().enumerate() {
            for upcoming in &strip.next[group * MAX_PANELS..][..MAX_PANELS] {
                for line in upcoming.get(lines.clone()).unwrap_or_default() {
                    _mm_prefetch::<_MM_HINT_T1>(line.as_ptr());
                }
            }
            let panels = [0, 1, 2, 3].map(|panel| &strip.weights[panel * groups + group]);
            for step in 0..STEPS {
                let mut weights = [_mm512_setzero_si512(); MAX_PANELS];
                for (weights, panel) in weights.iter_mut().zip(panels) {
                    *weights = joined(cast(panel[step]));
                }
                for (row, input) in inputs.iter().enumerate() {
                    let input = _mm512_set1_epi32(four(input, step));
                    for (sums, weights) in sums.iter_mut().zip(weights) {
                        sums[row] = _mm512_dpbusd_epi32(sums[row], input, weights);
                    }
                }
            }
        }
        for (result, sum) in results.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *result = cast([_mm512_castsi512_si256(*sum), _mm512_extracti64x4_epi64::<1>(*sum)]);
        }
    }

    /// Compiles to one load.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn joined([left, right]: [__m256i; 2]) -> __m512i {
        _mm512_inserti64x4::<1>(_mm512_castsi256_si512(left), right)
    }
}
