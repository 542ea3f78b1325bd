//! One transformer layer, applied to a block of rows that stays in one core's cache.

use std::io;

use super::aligned::at_least;
use super::attention::Attention;
use super::gelu::Gelu;
use super::kernels::Kernel;
use super::linear::Linear;
use super::norm::Norm;
use super::profile::Profile;
use super::quantize::{CENTRED, MOSTLY_POSITIVE, Quantized};
use crate::archive::{Archive, ArchiveWriter};
use crate::checkpoint::Checkpoint;
use crate::config::Config;
use crate::error::Fault;

/// A thread's working memory, kept between calls.
#[derive(Default)]
pub struct Space {
    pub inputs: Quantized,
    narrow: Vec<f32>,
    wide: Vec<f32>,
    attention: Vec<f32>,
}

pub struct Layer {
    kernel: Kernel,
    query: Linear,
    key_and_value: Linear,
    mix: Linear,
    mix_norm: Norm,
    widen: Linear,
    narrow: Linear,
    narrow_norm: Norm,
}

/// The distance between tokens' keys. The padding spreads one head's keys over all sets of the cache.
pub fn memory_stride(config: &Config) -> usize {
    2 * config.hidden_size + 32
}

impl Layer {
    /// `profiles` are of the linear layers, in the order in which they are applied.
    pub fn write(
        archive: &mut ArchiveWriter,
        checkpoint: &Checkpoint,
        config: &Config,
        index: usize,
        profiles: &mut impl Iterator<Item = Profile>,
    ) -> Result<(), Fault> {
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let linears: [(&str, &[&str], usize, usize, u8); 5] = [
            ("key_and_value", &["attention.self.key", "attention.self.value"], width, width, CENTRED),
            ("query", &["attention.self.query"], width, width, CENTRED),
            ("mix", &["attention.output.dense"], width, width, CENTRED),
            ("widen", &["intermediate.dense"], width, wide, CENTRED),
            ("narrow", &["output.dense"], wide, width, MOSTLY_POSITIVE),
        ];
        for (name, parts, depth, outputs, zero) in linears {
            let (mut matrix, mut bias) = (Vec::new(), Vec::new());
            for part in parts {
                matrix.extend(checkpoint.tensor(&format!("encoder.layer.{index}.{part}.weight"), &[outputs, depth])?);
                bias.extend(checkpoint.tensor(&format!("encoder.layer.{index}.{part}.bias"), &[outputs])?);
            }
            let profile = profiles.next().unwrap_or_else(|| Profile::unknown(depth));
            Linear::write(archive, &format!("{index}.{name}"), &matrix, &bias, zero, &profile)?;
        }
        for (name, source) in [("mix_norm", "attention.output"), ("narrow_norm", "output")] {
            for part in ["weight", "bias"] {
                let values =
                    checkpoint.tensor(&format!("encoder.layer.{index}.{source}.LayerNorm.{part}"), &[width])?;
                archive.add(&format!("{index}.{name}.{part}"), &values)?;
            }
        }
        Ok(())
    }

    pub fn open(archive: &Archive, kernel: Kernel, config: &Config, index: usize) -> io::Result<Layer> {
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let linear =
            |name, depth, outputs, zero| Linear::open(archive, &format!("{index}.{name}"), depth, outputs, zero);
        let norm = |name| Norm::open(archive, &format!("{index}.{name}"), config);
        Ok(Layer {
            kernel,
            query: linear("query", width, width, CENTRED)?,
            key_and_value: linear("key_and_value", width, 2 * width, CENTRED)?,
            mix: linear("mix", width, width, CENTRED)?,
            mix_norm: norm("mix_norm")?,
            widen: linear("widen", width, wide, CENTRED)?,
            narrow: linear("narrow", wide, width, MOSTLY_POSITIVE)?,
            narrow_norm: norm("narrow_norm")?,
        })
    }

    /// Writes the keys and values of `rows`. Every row's must be there before any row can `advance`.
    pub fn remember(&self, config: &Config, rows: &[f32], memory: &mut [f32], space: &mut Space) {
        self.key_and_value.apply(self.kernel, rows, &mut space.inputs, memory, memory_stride(config));
    }

    /// Replaces `rows` by this layer's output. `runs` splits them by sequence: how many rows, and its memory.
    pub fn advance<'a>(
        &self,
        config: &Config,
        rows: &mut [f32],
        runs: impl Iterator<Item = (usize, &'a [f32])>,
        space: &mut Space,
    ) {
        let (width, heads, stride) = (config.hidden_size, config.num_attention_heads, memory_stride(config));
        let narrow = at_least(&mut space.narrow, rows.len());
        let wide = at_least(&mut space.wide, rows.len() / width * config.intermediate_size);

        self.query.apply(self.kernel, rows, &mut space.inputs, narrow, width);
        let mut rest = &mut *narrow;
        for (count, memory) in runs {
            let queries;
            (queries, rest) = rest.split_at_mut(count * width);
            self.kernel.run(Attention { queries, memory, stride, width, heads, space: &mut space.attention });
        }
        self.mix.apply(self.kernel, narrow, &mut space.inputs, wide, width);
        self.mix_norm.add_and_apply(self.kernel, rows, wide);

        self.widen.apply(self.kernel, rows, &mut space.inputs, wide, config.intermediate_size);
        self.kernel.run(Gelu(wide));
        self.narrow.apply(self.kernel, wide, &mut space.inputs, narrow, width);
        self.narrow_norm.add_and_apply(self.kernel, rows, narrow);
    }
}
