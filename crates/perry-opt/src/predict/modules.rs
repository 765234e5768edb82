//! CommonJS: what each module's `require`, `module` and `exports` are, and what flows between modules through them.

use super::calls::Arguments;
use super::solver::Solver;
use super::{Guess, Name, Object, ObjectId, Slot, kind};
use perry_abi::module::UNWRAPPED_DEFAULT;
use perry_mir::{Constant, FileId, FunctionId, Key, ModuleKind, Node, StringId, VariableId};

impl Solver<'_> {
    /// What the loader passes to a function, if it is the body of a CommonJS module.
    pub fn wrapper_arguments(&mut self, function: FunctionId) -> Option<Arguments> {
        let index = self.program.functions[function].info.file;
        self.program.modules.get(index).filter(|module| module.kind == ModuleKind::CommonJs(function))?;
        let [exports, require, module] = [Object::Exports(index), Object::Require(index), Object::Module(index)]
            .map(|it| Guess::object(self.intern(it)));
        if let Some(name) = self.name("exports") {
            self.define(&module, Slot::Value(name), &exports);
        }
        Some(Arguments::exactly(&[exports, require, module, Guess::of(kind::STRING), Guess::of(kind::STRING)]))
    }

    /// The result of a call, if it is of nothing but a module's `require`, with a constant specifier.
    pub fn call_require(&mut self, node: &Node, callee: &Guess) -> Option<Guess> {
        let &[only] = &callee.objects[..] else { return None };
        let Object::Require(referrer) = self.object(only) else { return None };
        let Constant::String(specifier) = self.body().as_constant(*node.operands.get(3)?)? else { return None };
        let request = self.program.modules[referrer].requires.iter().find(|request| request.0 == specifier);
        Some(request.map_or_else(Guess::unknown, |&(_, module)| self.exports_of(module)))
    }

    /// Whatever a `require` that is not followed could give.
    pub fn lose_require(&mut self, referrer: FileId) -> Guess {
        for &(_, module) in &self.program.modules[referrer].requires {
            self.lose_module(module);
        }
        Guess::unknown()
    }

    pub fn lose_module(&mut self, module: FileId) {
        let object = Guess::object(self.intern(Object::Module(module)));
        self.escape_quietly(&object);
    }

    fn exports_of(&mut self, index: FileId) -> Guess {
        let (module, first) = (self.intern(Object::Module(index)), self.intern(Object::Exports(index)));
        match &self.program.modules[index].kind {
            ModuleKind::CommonJs(_) => {
                let mut exports = self
                    .name("exports")
                    .map_or_else(|| Guess::object(first), |name| self.read(module, Slot::Value(name)));
                // A module that assigns `module.exports` seldom uses the object that it was given.
                if self.outline(first).is_empty() {
                    exports.objects.retain(|object| *object != first);
                }
                exports
            }
            ModuleKind::Module(exports) => self.namespace(first, exports),
            ModuleKind::Other => Guess::unknown(),
        }
    }

    fn namespace(&mut self, object: ObjectId, exports: &[(StringId, Option<VariableId>)]) -> Guess {
        for &(name, variable) in exports {
            let value =
                variable.map_or_else(Guess::unknown, |variable| self.read(self.world, Slot::Variable(variable)));
            if Some(Name::Key(Key::String(name))) == self.name("module.exports") {
                return value;
            }
            self.write(object, Slot::Value(Name::Key(Key::String(name))), &value);
        }
        Guess::object(object)
    }

    /// What an ES module imports from one of another format.
    pub fn foreign_export(&mut self, module: FileId, name: StringId) -> Guess {
        let exports = self.exports_of(module);
        match &*self.program.strings.text(name) {
            "default" => exports,
            UNWRAPPED_DEFAULT => self.get_by_text(&exports, "default").without(kind::UNDEFINED).or(&exports),
            _ => self.get(&exports, Name::Key(Key::String(name))),
        }
    }
}
