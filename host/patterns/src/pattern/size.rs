//! Weighing a pattern's classes before they are all built. `\w` alone is about 800 ranges.

use regex_syntax::{
    ast::{self, Ast, ClassSetItem, Flag, Flags},
    hir::{Class, HirKind, translate::Translator},
};

/// A pattern with more ranges than this is far past the size limit of a compiled one.
const MAX_RANGES: usize = 1 << 20;

/// Ignoring case visits each character of a class. So many count as one range.
const FOLDED_PER_RANGE: usize = 128;

pub(super) fn is_small(pattern: &str, ast: &Ast, ignore_case: bool) -> bool {
    ast::visit(ast, Scale { pattern, ignore_case, ranges: 0 }).is_ok()
}

struct TooLarge;

struct Scale<'p> {
    pattern: &'p str,
    /// Whether case is ignored anywhere so far.
    ignore_case: bool,
    ranges: usize,
}

impl Scale<'_> {
    fn note(&mut self, flags: Option<&Flags>) {
        self.ignore_case |= flags.and_then(|it| it.flag_state(Flag::CaseInsensitive)) == Some(true);
    }

    fn add(&mut self, ranges: usize, characters: usize) -> Result<(), TooLarge> {
        self.ranges += ranges + if self.ignore_case { characters / FOLDED_PER_RANGE } else { 0 };
        if self.ranges > MAX_RANGES { Err(TooLarge) } else { Ok(()) }
    }

    /// Builds one class by itself. One that is not valid is reported when the whole is built.
    fn add_class(&mut self, class: &Ast) -> Result<(), TooLarge> {
        match Translator::new().translate(self.pattern, class).map(|hir| hir.into_kind()) {
            Ok(HirKind::Class(Class::Unicode(class))) => {
                self.add(class.ranges().len(), class.iter().map(|range| range.len()).sum())
            }
            _ => Ok(()),
        }
    }
}

impl ast::Visitor for Scale<'_> {
    type Output = ();
    type Err = TooLarge;

    fn finish(self) -> Result<(), TooLarge> {
        Ok(())
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<(), TooLarge> {
        match ast {
            Ast::ClassPerl(_) | Ast::ClassUnicode(_) => return self.add_class(ast),
            Ast::Flags(set) => self.note(Some(&set.flags)),
            Ast::Group(group) => self.note(group.flags()),
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), TooLarge> {
        match item {
            ClassSetItem::Perl(class) => self.add_class(&Ast::class_perl(class.clone())),
            ClassSetItem::Unicode(class) => self.add_class(&Ast::class_unicode(class.clone())),
            ClassSetItem::Range(range) => {
                self.add(1, range.end.c as usize - range.start.c as usize)
            }
            // Either can be negated, and is then nearly all of Unicode.
            ClassSetItem::Ascii(_) | ClassSetItem::Bracketed(_) => self.add(1, char::MAX as usize),
            _ => Ok(()),
        }
    }
}
