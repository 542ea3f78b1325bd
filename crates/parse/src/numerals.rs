//! The numbers of list items, in the styles that documents use.

/// `style` is a name from Word, or the sample that HTML and OpenDocument give: `1`, `a`, `A`, `i`, `I`, `一`.
pub fn spell(number: u32, style: &str) -> String {
    let is_chinese =
        ["chinese", "japanese", "taiwanese", "ideograph", "一"].iter().any(|start| style.starts_with(start));
    match style {
        _ if number == 0 || number > 999 => number.to_string(),
        "a" | "lowerLetter" => letters(number),
        "A" | "upperLetter" => letters(number).to_uppercase(),
        "i" | "lowerRoman" => roman(number),
        "I" | "upperRoman" => roman(number).to_uppercase(),
        "decimalZero" => format!("{number:02}"),
        _ if is_chinese => chinese(number),
        _ if style.starts_with("decimalEnclosedCircle") && number <= 20 => {
            char::from_u32(0x245f + number).into_iter().collect()
        }
        _ => number.to_string(),
    }
}

/// After z comes aa, then bb.
fn letters(number: u32) -> String {
    char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat((number as usize - 1) / 26 + 1)
}

fn roman(number: u32) -> String {
    const DIGITS: [&str; 10] = ["", "1", "11", "111", "15", "5", "51", "511", "5111", "1X"];
    let digit = |place: u32, [one, five, ten]: [&str; 3]| {
        DIGITS[(number / place % 10) as usize].replace('1', one).replace('5', five).replace('X', ten)
    };
    digit(100, ["c", "d", "m"]) + &digit(10, ["x", "l", "c"]) + &digit(1, ["i", "v", "x"])
}

fn chinese(number: u32) -> String {
    let digit = |value: u32| ["", "一", "二", "三", "四", "五", "六", "七", "八", "九"][(value % 10) as usize];
    let hundreds = if number >= 100 { format!("{}百", digit(number / 100)) } else { String::new() };
    let tens = match number / 10 % 10 {
        0 if number > 100 && !number.is_multiple_of(10) => "零".to_owned(),
        0 => String::new(),
        1 if number < 20 => "十".to_owned(),
        tens => format!("{}十", digit(tens)),
    };
    hundreds + &tens + digit(number)
}

#[cfg(test)]
mod tests {
    use super::spell;

    #[test]
    fn numbers_are_spelled_in_each_style() {
        assert_eq!(
            [3, 10, 14, 20, 105, 110].map(|number| spell(number, "chineseCounting")),
            ["三", "十", "十四", "二十", "一百零五", "一百一十"]
        );
        assert_eq!([4, 9, 49, 994].map(|number| spell(number, "I")), ["IV", "IX", "XLIX", "CMXCIV"]);
        assert_eq!([1, 26, 28].map(|number| spell(number, "a")), ["a", "z", "bb"]);
    }
}
