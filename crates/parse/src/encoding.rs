//! Turns bytes into text, whatever encoding they were saved in.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{BIG5, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::refusal::Refusal;

/// Enough for the detector to settle, and quick on a file of any size.
const SAMPLE: usize = 256 * 1024;
/// With fewer bytes outside ASCII the detector wavers between neighbours, so it is told which scripts to expect.
const SCANT_EVIDENCE: usize = 100;

const BINARY: Refusal = Refusal::Unsupported {
    what: "a binary file of unknown type",
    remedy: "save it as PDF, Word, Excel, PowerPoint, HTML or text",
};

pub fn decode(bytes: &[u8]) -> Result<String, Refusal> {
    decode_declared(bytes, None)
}

/// `declared` is what the file says of itself. Files are re-saved without updating that, so the bytes come first.
pub fn decode_declared(bytes: &[u8], declared: Option<&'static Encoding>) -> Result<String, Refusal> {
    let text = match bytes {
        [0xff, 0xfe, 0, 0, rest @ ..] => utf32(rest, u32::from_le_bytes).into(),
        [0, 0, 0xfe, 0xff, rest @ ..] => utf32(rest, u32::from_be_bytes).into(),
        [0xff, 0xfe, rest @ ..] => UTF_16LE.decode_without_bom_handling(rest).0,
        [0xfe, 0xff, rest @ ..] => UTF_16BE.decode_without_bom_handling(rest).0,
        _ => unmarked(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes), declared)?,
    };
    // Padding, and the end-of-file mark of DOS.
    let text = text.trim_end_matches(['\0', '\u{1a}']).trim_start_matches('\u{feff}');
    if is_binary(text) {
        return Err(BINARY);
    }
    Ok(if text.contains('\r') {
        text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    })
}

fn utf32(bytes: &[u8], number: fn([u8; 4]) -> u32) -> String {
    bytes.as_chunks().0.iter().map(|&unit| char::from_u32(number(unit)).unwrap_or('\u{fffd}')).collect()
}

fn unmarked<'a>(bytes: &'a [u8], declared: Option<&'static Encoding>) -> Result<Cow<'a, str>, Refusal> {
    if let Some(text) = utf16(bytes) {
        return Ok(text);
    }
    if let Ok(text) = str::from_utf8(bytes) {
        return Ok(text.into());
    }
    if is_binary(&String::from_utf8_lossy(&bytes[..bytes.len().min(SAMPLE)])) {
        return Err(BINARY);
    }
    if let Some(text) = mostly_utf8(bytes) {
        return Ok(text.into());
    }
    let declared =
        declared.filter(|encoding| encoding.is_ascii_compatible() && ![UTF_8, WINDOWS_1252].contains(encoding));
    let guessed = guess(bytes);
    for encoding in declared.into_iter().chain([guessed]) {
        let text = encoding.decode_without_bom_handling(bytes).0;
        // Pages cut a headline in the middle of a character now and then; a wrong encoding fails far more often.
        if text.matches('\u{fffd}').count() * 200 <= text.chars().filter(|letter| !letter.is_ascii()).count() {
            return Ok(text);
        }
    }
    let text = guessed.decode_without_bom_handling(bytes).0;
    Err(Refusal::MixedEncoding(text.lines().take_while(|line| !line.contains('\u{fffd}')).count() + 1))
}

/// UTF-16 without a byte order mark shows itself by zero bytes on one side of each pair.
fn utf16(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let pairs = bytes[..bytes.len().min(SAMPLE)].as_chunks::<2>().0;
    let plain = |pair: [u8; 2]| pair[1] == 0 && (pair[0].is_ascii_graphic() || pair[0].is_ascii_whitespace());
    let little = pairs.iter().filter(|&&pair| plain(pair)).count();
    let big = pairs.iter().filter(|pair| plain([pair[1], pair[0]])).count();
    if little == big {
        return None;
    }
    let text = if little > big { UTF_16LE } else { UTF_16BE }.decode_without_bom_handling(bytes).0;
    // Chinese has few zero bytes, and so has ASCII with a stray one. Only Chinese has Chinese punctuation.
    let is_chinese =
        || text.contains(['，', '。', '：']) && !text.contains('\u{fffd}') && str::from_utf8(bytes).is_err();
    (little.max(big) * 5 > pairs.len() || is_chinese()).then_some(text)
}

/// UTF-8 that was cut in a character, or into which some Windows-1252 was pasted.
fn mostly_utf8(bytes: &[u8]) -> Option<String> {
    let (mut sound, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|letter| !letter.is_ascii()).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    // About one pair in five of GBK is valid UTF-8 by chance.
    (sound >= broken * 3).then(|| {
        let whole = match bytes.utf8_chunks().last() {
            Some(last) if last.invalid().len() > 1 => &bytes[..bytes.len() - last.invalid().len()],
            _ => bytes,
        };
        let pasted = |bytes| WINDOWS_1252.decode_without_bom_handling(bytes).0;
        whole.utf8_chunks().flat_map(|chunk| [chunk.valid().into(), pasted(chunk.invalid())]).collect()
    })
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let first = bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(0).saturating_sub(16);
    let sample = &bytes[first..bytes.len().min(first + SAMPLE)];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, first + sample.len() == bytes.len());
    let high = sample.iter().filter(|byte| !byte.is_ascii()).count();
    let in_runs = sample.windows(2).filter(|pair| !pair[0].is_ascii() && !pair[1].is_ascii()).count();
    let region: Option<&[u8]> = match high < SCANT_EVIDENCE {
        true if has_only_accents(sample) => Some(b"uk"),
        true if is_everyday_big5(sample) => return BIG5,
        true if in_runs * 3 > high => Some(b"cn"),
        true => Some(b"uk"),
        false => (in_runs * 10 < high).then_some(b"uk"),
    };
    detector.guess(region, Utf8Detection::Deny)
}

/// Whether the bytes outside ASCII stand alone or in twos within Latin words, as in "Größe".
fn has_only_accents(sample: &[u8]) -> bool {
    let mut words = sample.split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic()).filter(|word| !word.is_ascii());
    words.all(|word| {
        let accents = word.iter().filter(|byte| !byte.is_ascii()).count();
        // The second byte of a Big5 character can be a letter, but the first is never this high in everyday text.
        accents * 2 < word.len()
            && word.iter().any(|&byte| byte > 0xc6)
            && word.split(u8::is_ascii).all(|run| run.len() <= 2)
    })
}

/// Both Big5 and GBK put their punctuation and everyday characters in a few rows, and text rarely leaves them.
fn is_everyday_big5(sample: &[u8]) -> bool {
    let (mut pairs, mut big5, mut gbk) = (0, 0, 0);
    let mut bytes = sample.iter();
    while let Some(lead) = bytes.find(|byte| !byte.is_ascii()) {
        let pair = (*lead, bytes.next().copied().unwrap_or(0));
        pairs += 1;
        big5 += usize::from(matches!(pair, (0xa1..=0xc6, 0x40..=0x7e | 0xa1..=0xfe)));
        gbk += usize::from(matches!(pair, (0xa1..=0xa3 | 0xb0..=0xd7, 0xa1..=0xfe)));
    }
    // A lone pair is as likely to be "°C".
    pairs > 1
        && big5 * 10 >= pairs * 9
        && big5 > gbk
        && sample.windows(2).any(|pair| pair.iter().all(|byte| !byte.is_ascii()))
}

/// One byte in nine of random data is a control character; text has next to none.
fn is_binary(text: &str) -> bool {
    let sample = &text.as_bytes()[..text.len().min(SAMPLE)];
    let controls = sample.iter().filter(|byte| matches!(byte, 0..=8 | 0x0e..=0x1a | 0x1c..=0x1f)).count();
    controls > 1 && controls * 50 > sample.len() || controls == sample.len() && controls > 0
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GB18030, WINDOWS_1251};

    use super::*;

    #[test]
    fn legacy_encodings_are_told_apart_even_in_short_texts() {
        for (encoding, text) in [
            (GB18030, "年假十天"),
            (GB18030, "姓名,部门\n王伟,财务\n"),
            (GB18030, "会议室在三楼，𠮷先生负责预订。"),
            (BIG5, "請假須於三天前提出申請。"),
            (BIG5, "姓名,部門\n陳大文,會計\n"),
            (BIG5, "年假十天"),
            (BIG5, "Hello 世界"),
            (WINDOWS_1252, "Tromsø"),
            (WINDOWS_1252, "Größe"),
            (WINDOWS_1252, "From 5 °C to 9 °C"),
            (WINDOWS_1252, "Genève costs €40 – “naïve” guests pay £5"),
            (WINDOWS_1252, "Größe;Maß\nMüller;3"),
            (
                WINDOWS_1251,
                "Заявление на отпуск подаётся за две недели до его начала и подписывается руководителем отдела, а затем передаётся в кадры.",
            ),
        ] {
            assert_eq!(decode(&encoding.encode(text).0).unwrap(), text);
        }
    }

    #[test]
    fn utf16_is_read_with_or_without_its_mark() {
        for text in ["Leave: 25 days\n", "年假为十天，须提前申请。\n病假另行计算，不占年假。"] {
            for mark in ["", "\u{feff}"] {
                let units: Vec<_> = format!("{mark}{text}").encode_utf16().collect();
                for order in [u16::to_le_bytes, u16::to_be_bytes] {
                    assert_eq!(decode(&units.iter().copied().flat_map(order).collect::<Vec<_>>()).unwrap(), text);
                }
            }
        }
    }

    #[test]
    fn every_line_end_becomes_a_line_feed() {
        assert_eq!(decode(b"\xef\xbb\xbfa\r\nb\rc\r\r\nd\n\x1a").unwrap(), "a\nb\nc\nd\n");
    }

    #[test]
    fn a_pasted_byte_does_not_spoil_the_utf8_around_it() {
        assert_eq!(
            decode(&["Zürich, Genève, Malmö: ".as_bytes(), b"caf\xe9."].concat()).unwrap(),
            "Zürich, Genève, Malmö: café."
        );
    }

    #[test]
    fn binary_data_is_not_text() {
        assert!(decode(&(0..=255).cycle().take(4000).collect::<Vec<u8>>()).is_err());
    }
}
