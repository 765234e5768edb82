//! `Date.parse`: the standard format, and then the loose ones that V8 accepts.

use crate::calendar;
use crate::zone::Zone;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    /// Its first nine significant digits, and its text.
    Number(i64, &'a [u8]),
    Word(&'a [u8]),
    Symbol(u8),
    Space,
    End,
}

/// What has been read so far.
#[derive(Default)]
struct Parser<'a> {
    text: &'a [u8],
    day: Vec<i64>,
    named_month: Option<i64>,
    year_is_first: bool,
    clock: Vec<i64>,
    /// 0 after "am", and 12 after "pm".
    half_day: Option<i64>,
    zone_sign: Option<i64>,
    zone_hours: Option<i64>,
    zone_minutes: Option<i64>,
}

/// The time value, or NaN.
pub fn parse(text: &str, zone: &Zone) -> f64 {
    let mut parser = Parser { text: text.as_bytes(), ..Parser::default() };
    parser.standard().and_then(|()| parser.loose()).and_then(|()| parser.finish(zone)).map_or(f64::NAN, calendar::clip)
}

fn milliseconds(digits: &[u8]) -> i64 {
    digits.iter().chain(b"00").take(3).fold(0, |value, digit| value * 10 + i64::from(digit - b'0'))
}

fn sign(symbol: u8) -> i64 {
    if symbol == b'-' { -1 } else { 1 }
}

impl<'a> Parser<'a> {
    fn scan(&self) -> (Token<'a>, usize) {
        let text = self.text;
        let run = |belongs: fn(&u8) -> bool| &text[..text.iter().take_while(|byte| belongs(byte)).count()];
        match text.first() {
            None => (Token::End, 0),
            Some(b'0'..=b'9') => {
                let digits = run(u8::is_ascii_digit);
                let significant = digits.iter().skip_while(|&&digit| digit == b'0').take(9);
                (
                    Token::Number(significant.fold(0, |value, digit| value * 10 + i64::from(digit - b'0')), digits),
                    digits.len(),
                )
            }
            Some(b'A'..) => {
                let word = run(|&byte| byte >= b'A');
                (Token::Word(word), word.len())
            }
            Some(b' ' | 9..=13) => (Token::Space, run(|byte| matches!(byte, b' ' | 9..=13)).len()),
            Some(b'(') => {
                let mut depth = 0;
                let closes = |&byte: &u8| {
                    depth += i32::from(byte == b'(') - i32::from(byte == b')');
                    depth == 0
                };
                (Token::Symbol(b'('), text.iter().position(closes).map_or(text.len(), |last| last + 1))
            }
            Some(&symbol) => (Token::Symbol(symbol), 1),
        }
    }

    fn peek(&self) -> Token<'a> {
        self.scan().0
    }

    fn next(&mut self) -> Token<'a> {
        let (token, length) = self.scan();
        self.text = &self.text[length..];
        token
    }

    fn eat(&mut self, symbol: u8) -> bool {
        self.peek() == Token::Symbol(symbol) && self.next() != Token::End
    }

    fn sees_word(&self, word: &str) -> bool {
        matches!(self.peek(), Token::Word(next) if next.eq_ignore_ascii_case(word.as_bytes()))
    }

    /// Reads a number, if it has exactly this many digits and is in the range.
    fn number(&mut self, width: usize, range: std::ops::RangeInclusive<i64>) -> Option<i64> {
        let Token::Number(value, digits) = self.peek() else { return None };
        (digits.len() == width && range.contains(&value)).then(|| self.next()).map(|_| value)
    }

    fn set_zone(&mut self, hours: i64) {
        (self.zone_sign, self.zone_hours, self.zone_minutes) = (Some(hours.signum()), Some(hours.abs()), Some(0));
    }

    /// Reads as much of the standard format as there is. After a `T`, nothing else will do.
    fn standard(&mut self) -> Option<()> {
        let start = self.text;
        let year = match self.peek() {
            Token::Symbol(symbol @ (b'+' | b'-')) => {
                self.next();
                match self.number(6, 0..=999_999) {
                    Some(0) if symbol == b'-' => None,
                    year => year.map(|year| year * sign(symbol)),
                }
            }
            _ => self.number(4, 0..=9999),
        };
        let Some(year) = year else {
            self.text = start;
            return Some(());
        };
        self.day.push(year);
        for last in [12, 31] {
            if !self.eat(b'-') {
                break;
            }
            let Some(part) = self.number(2, 1..=last) else { return Some(()) };
            self.day.push(part);
        }
        if self.sees_word("T") {
            self.next();
            self.standard_clock()?;
        } else if self.peek() == Token::End {
            self.set_zone(0);
        } else {
            return Some(());
        }
        self.year_is_first = true;
        (self.peek() == Token::End).then_some(())
    }

    fn standard_clock(&mut self) -> Option<()> {
        let hours = self.number(2, 0..=24)?;
        let minutes = self.eat(b':').then(|| self.number(2, 0..=59))??;
        self.clock = vec![hours, minutes];
        if self.eat(b':') {
            let seconds = self.number(2, 0..=59)?;
            self.clock.push(seconds);
            if self.eat(b'.') {
                let Token::Number(_, digits) = self.next() else { return None };
                self.clock.push(milliseconds(digits));
            }
        }
        if self.sees_word("Z") {
            self.next();
            self.set_zone(0);
        } else if let Token::Symbol(symbol @ (b'+' | b'-')) = self.peek() {
            self.next();
            let (hours, minutes) = match self.number(4, 0..=2359) {
                Some(both) => (both / 100, Some(both % 100).filter(|&minutes| minutes < 60)?),
                None => (self.number(2, 0..=23)?, self.eat(b':').then(|| self.number(2, 0..=59))??),
            };
            (self.zone_sign, self.zone_hours, self.zone_minutes) = (Some(sign(symbol)), Some(hours), Some(minutes));
        }
        Some(())
    }

    fn loose(&mut self) -> Option<()> {
        let mut seen_number = !self.day.is_empty();
        loop {
            match self.next() {
                Token::End => return Some(()),
                Token::Number(value, _) => {
                    seen_number = true;
                    self.loose_number(value)?;
                }
                Token::Word(word) => self.loose_word(&word.to_ascii_lowercase(), seen_number)?,
                Token::Symbol(symbol @ (b'+' | b'-'))
                    if !self.clock.is_empty() || (self.zone_hours, self.zone_minutes) == (Some(0), Some(0)) =>
                {
                    seen_number = true;
                    let (value, width) = match self.peek() {
                        Token::Number(value, digits) => (value, digits.len()),
                        _ => (0, 0),
                    };
                    self.text = &self.text[width..];
                    self.zone_sign = Some(sign(symbol));
                    (self.zone_hours, self.zone_minutes) = match width {
                        _ if self.peek() == Token::Symbol(b':') => (Some(value), None),
                        1 | 2 => (Some(value), Some(0)),
                        3 | 4 => (Some(value / 100), Some(value % 100)),
                        _ => return None,
                    };
                }
                Token::Symbol(b'+' | b'-' | b')') if seen_number => return None,
                Token::Symbol(_) | Token::Space => {}
            }
        }
    }

    fn loose_number(&mut self, value: i64) -> Option<()> {
        let continues_clock = matches!((self.clock.len(), value), (1 | 2, ..60) | (3, ..1000));
        if self.eat(b':') {
            let doubled = self.eat(b':');
            (self.clock.len() < if doubled { 1 } else { 4 }).then(|| self.clock.push(value))?;
            if doubled {
                self.clock.push(0);
            } else {
                self.eat(b'.');
            }
        } else if self.eat(b'.') && continues_clock {
            let Token::Number(_, digits) = self.next() else { return None };
            self.clock.extend([value, milliseconds(digits)]);
            self.clock.resize(4, 0);
        } else if self.zone_hours.is_some() && self.zone_minutes.is_none() && value < 60 {
            self.zone_minutes = Some(value);
        } else if continues_clock {
            self.clock.push(value);
            self.clock.resize(4, 0);
            let ends = matches!(self.peek(), Token::End | Token::Space | Token::Symbol(b'+' | b'-'));
            (ends || self.sees_word("Z")).then_some(())?;
        } else {
            (self.day.len() < 3).then(|| self.day.push(value))?;
            self.eat(b'-');
        }
        Some(())
    }

    fn loose_word(&mut self, word: &[u8], seen_number: bool) -> Option<()> {
        let is_month = |name: &&str| word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()));
        let zone = match word {
            b"z" | b"ut" | b"utc" | b"gmt" => Some(0),
            [region, season @ (b's' | b'd'), b't'] => b"ecmp"
                .iter()
                .position(|known| known == region)
                .map(|west| i64::from(*season == b'd') - 5 - west as i64),
            _ => None,
        };
        if matches!(word, b"am" | b"pm") && !self.clock.is_empty() {
            self.half_day = Some(if word == b"pm" { 12 } else { 0 });
        } else if let Some(month) = calendar::MONTHS.iter().position(is_month) {
            self.named_month = Some(month as i64 + 1);
            self.eat(b'-');
        } else if let Some(hours) = zone.filter(|_| seen_number) {
            self.set_zone(hours);
        } else if seen_number || matches!(self.peek(), Token::Number(..)) {
            return None;
        }
        Some(())
    }

    fn finish(&self, zone: &Zone) -> Option<f64> {
        let first = *self.day.first()?;
        let [second, third] = [1, 2].map(|index| self.day.get(index).copied().unwrap_or(1));
        let (year, month, day) = match (self.named_month, self.year_is_first || !(1..=31).contains(&first)) {
            (None, true) => (first, second, third),
            (None, false) => (third, first, second),
            (Some(month), true) => (first, month, second),
            (Some(month), false) => (second, month, first),
        };
        let century = match year {
            0..50 if !self.year_is_first => 2000,
            50..100 if !self.year_is_first => 1900,
            _ => 0,
        };
        let [hours, minutes, seconds, milliseconds] =
            [0, 1, 2, 3].map(|index| self.clock.get(index).copied().unwrap_or(0));
        let hours = self.half_day.map_or(Some(hours), |half| (hours <= 12).then_some(hours % 12 + half))?;
        let valid_clock = matches!((hours, minutes, seconds, milliseconds), (..24, ..60, ..60, ..1000) | (24, 0, 0, 0));
        (valid_clock && (1..=12).contains(&month) && (1..=31).contains(&day)).then_some(())?;
        let fields = [year + century, month - 1, day, hours, minutes, seconds, milliseconds];
        let local = calendar::compose(fields.map(|field| field as f64));
        let east = self.zone_hours.unwrap_or(0) * 60 + self.zone_minutes.unwrap_or(0);
        Some(self.zone_sign.map_or_else(|| zone.to_utc(local), |sign| local - (sign * east * 60_000) as f64))
    }
}
