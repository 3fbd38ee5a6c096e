//! Constants and jump tables after a function's last instruction, where NativeAOT puts them without a symbol.

use super::word::{Form, Word};
use crate::source::object::arch::Usage;

/// The index of the first word of such data, or of the zeros that align it.
pub fn start(words: &[Word]) -> Option<usize> {
    let mut pool = words.len();
    let mut furthest_branch = 0;
    for (at, word) in words.iter().enumerate() {
        if at >= pool {
            break;
        }
        let Form::Relative(offset @ 4.., usage) = word.form() else { continue };
        let target = at + offset as usize / 4;
        match usage {
            _ if target >= words.len() => {}
            Usage::Access(_) => pool = pool.min(target),
            // A table of offsets starts with a small number, which is no instruction.
            Usage::Address if words[target].0 >> 24 == 0 => pool = pool.min(target),
            _ => furthest_branch = furthest_branch.max(target),
        }
    }
    let last = words[..pool].iter().rposition(|&word| word != Word(0))?;
    (pool < words.len() && furthest_branch <= last).then_some(last + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pool_is_data_to_the_end_unless_code_follows_it() {
        let load_fourth = 0x5c00_0060;
        let branch_to_fifth = 0x1400_0003;
        let ret = 0xd65f_03c0;
        let like_a_branch = 0x5444_2d18;
        assert_eq!(start(&[load_fourth, ret, 0, like_a_branch, like_a_branch].map(Word)), Some(2));
        assert_eq!(start(&[load_fourth, branch_to_fifth, 0, like_a_branch, ret].map(Word)), None);
    }
}
