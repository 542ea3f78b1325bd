//! Dot products of bytes, for scanning stored vectors.

use rten_simd::{Isa, SimdOp};

/// The dot product of `query` with each row. `rows` holds signed bytes, `query.len()` to a row.
pub fn dot_rows(query: &[i8], rows: &[u8]) -> Vec<i32> {
    let query: Vec<i16> = query.iter().copied().map(i16::from).collect();
    DotRows { query: &query, rows: bytemuck::cast_slice(rows) }.dispatch()
}

struct DotRows<'a> {
    query: &'a [i16],
    rows: &'a [i8],
}

impl SimdOp for DotRows<'_> {
    type Output = Vec<i32>;

    /// The compiler vectorises the plain loop for whichever instruction set was dispatched to.
    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> Vec<i32> {
        let mut products = vec![0; self.rows.len().checked_div(self.query.len()).unwrap_or(0)];
        for (product, row) in products.iter_mut().zip(self.rows.chunks_exact(self.query.len().max(1))) {
            let mut sum = 0i32;
            for (left, right) in self.query.iter().zip(row) {
                sum = sum.wrapping_add(i32::from(*left) * i32::from(*right));
            }
            *product = sum;
        }
        products
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_signed_and_the_extremes_do_not_saturate() {
        let rows = [[0x80; 99], [0x7f; 99], [0xff; 99]].concat();
        assert_eq!(dot_rows(&[-128; 99], &rows), [99 * 128 * 128, -99 * 128 * 127, 99 * 128]);
        assert_eq!(dot_rows(&[], &rows), [0; 0]);
    }
}
