//! Expressions and operators.

use perry_abi::RuntimeCall as Call;
use perry_hir::{self as hir, BinaryOp, Expr, ExprKind, UnaryOp};
use perry_mir::{Block, Constant, Op, Type, Value};

use super::Builder;

impl Builder<'_, '_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Value {
        self.position = expr.span.start;
        match &expr.kind {
            ExprKind::Undefined => self.undefined(),
            ExprKind::Null => self.constant(Constant::Null),
            ExprKind::Bool(value) => self.boolean(*value),
            ExprKind::Number(value) => self.constant(Constant::number(*value)),
            ExprKind::String(text) => self.text(text),
            ExprKind::BigInt(digits) => {
                let (variable, digits) = (self.shared.new_variable("%bigint"), self.string(digits));
                self.memoized(variable, |code| code.runtime(Call::ParseBigInt, &[digits]))
            }
            ExprKind::RegExp { pattern, flags } => {
                let operands = [self.string(pattern), self.string(flags)];
                self.runtime(Call::NewRegExp, &operands)
            }
            ExprKind::Template(parts) => self.template(parts),
            ExprKind::TemplateObject(parts) => self.template_object(parts, expr.span),
            ExprKind::Variable(_) | ExprKind::Member(..) | ExprKind::Super { .. } => {
                self.enum_member(expr).or_else(|| self.namespace_member(expr)).unwrap_or_else(|| {
                    let place = self.place(expr);
                    self.get_place(place)
                })
            }
            ExprKind::Array(_) | ExprKind::Object(_) if let Some(json) = super::data::as_json(expr) => {
                let json = self.string(&json);
                self.runtime(Call::ParseLiteral, &[json])
            }
            ExprKind::Array(elements) => self.array(elements),
            ExprKind::Object(object) => self.object(object),
            ExprKind::Function(function) => self.closure(*function),
            ExprKind::Class(class) => self.class(class, None),
            ExprKind::NamedByKey(_) => unreachable!("it is built together with its key"),
            ExprKind::Unary(op, operand) => self.unary(*op, operand, expr.span.start),
            ExprKind::Binary(op, left, right) if op.may_short_circuit() => {
                let left = self.expr(left);
                self.short_circuit(*op, left, |this| this.expr(right))
            }
            ExprKind::Binary(op, left, right) => self.type_test(*op, left, right).unwrap_or_else(|| {
                let operands = (self.expr(left), self.expr(right));
                self.position = left.span.end;
                self.binary(*op, operands.0, operands.1)
            }),
            ExprKind::PrivateIn(name, object) => {
                let object = self.expr(object);
                self.has_private(*name, object)
            }
            ExprKind::Conditional(test, then, otherwise) => {
                let (first, second) = (self.new_block(), self.new_block());
                self.condition(test, first, second);
                self.merge(second, |this| this.expr(then), |this| this.expr(otherwise))
            }
            ExprKind::Sequence(parts) => parts.iter().fold(self.undefined(), |_, part| self.expr(part)),
            ExprKind::Assign(target, value) => self.bind_named(target, Some(value), |this| this.expr(value)),
            ExprKind::Compound(op, place, operand) => self.compound(*op, place, operand),
            ExprKind::Update { increment, prefix, place } => {
                let place = self.stable_target(place);
                let old = self.get_place(place);
                let old = self.runtime(Call::ToNumeric, &[old]);
                let new = self.runtime(if *increment { Call::Increment } else { Call::Decrement }, &[old]);
                self.set_place(place, new);
                if *prefix { new } else { old }
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments),
            ExprKind::Eval(callee, arguments, site) => self.eval(callee, arguments, site),
            ExprKind::New(callee, arguments) => self.new_expression(callee, arguments, expr.span.start),
            ExprKind::SuperCall(call) => self.super_call(call, expr.span.start),
            ExprKind::Chain(inner) => {
                let undefined = self.undefined();
                self.chain([undefined], |this| [this.expr(inner)])[0]
            }
            ExprKind::Optional(inner) => {
                let value = self.expr(inner);
                self.cut_chain_if_nullish(value);
                value
            }
            ExprKind::Yield(operand) | ExprKind::YieldAll(operand) | ExprKind::Await(operand) => {
                let value = self.expr(operand);
                self.position = expr.span.start;
                match expr.kind {
                    ExprKind::Yield(_) => self.yield_value(value),
                    ExprKind::YieldAll(_) => self.yield_all(value, operand),
                    _ => self.await_value(value),
                }
            }
            ExprKind::Import(specifier, options) => {
                let operands = [self.expr(specifier), self.expr(options)];
                self.code.loader(Call::ImportModule, self.unit, &operands)
            }
            ExprKind::ImportMeta => self.code.loader(Call::ImportMeta, self.unit, &[]),
            ExprKind::Intrinsic(name, operands) => self.intrinsic(name, operands),
        }
    }

    /// Branches on the truthiness of `test`, and carries on in `then`.
    pub(super) fn condition(&mut self, test: &Expr, then: Block, otherwise: Block) {
        match &test.kind {
            ExprKind::Unary(UnaryOp::Bang, operand) => self.condition(operand, otherwise, then),
            ExprKind::Binary(op @ (BinaryOp::LogicalAnd | BinaryOp::LogicalOr), left, right) => {
                let next = self.new_block();
                if *op == BinaryOp::LogicalAnd {
                    self.condition(left, next, otherwise);
                } else {
                    self.condition(left, then, next);
                }
                self.block = next;
                self.condition(right, then, otherwise);
            }
            _ => {
                let value = self.expr(test);
                self.branch(value, then, otherwise);
            }
        }
        self.block = then;
    }

    fn short_circuit(&mut self, op: BinaryOp, left: Value, right: impl FnOnce(&mut Self) -> Value) -> Value {
        match op {
            BinaryOp::LogicalAnd => self.choose(left, right, |_| left),
            BinaryOp::LogicalOr => self.choose(left, |_| left, right),
            _ => {
                let nullish = self.is(Type::NULLISH, left);
                self.choose(nullish, right, |_| left)
            }
        }
    }

    fn compound(&mut self, op: BinaryOp, target: &Expr, operand: &Expr) -> Value {
        let place = self.stable_target(target);
        let old = self.get_place(place);
        let update = |this: &mut Self| {
            let mut value = this.expr(operand);
            if !op.may_short_circuit() {
                this.position = target.span.end;
                value = this.binary(op, old, value);
            }
            this.set_place(place, value);
            value
        };
        if op.may_short_circuit() { self.short_circuit(op, old, update) } else { update(self) }
    }

    fn typeof_operand(&mut self, operand: &Expr) -> Value {
        let place = self.place(operand);
        self.read_place(place, Call::ProbeGlobal)
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr, position: u32) -> Value {
        let value = match op {
            UnaryOp::Delete => return self.delete(operand),
            UnaryOp::TypeOf => self.typeof_operand(operand),
            _ => self.expr(operand),
        };
        self.position = position;
        let op = match op {
            UnaryOp::Minus => Op::Runtime(Call::Negate),
            UnaryOp::Plus => Op::Runtime(Call::ToNumber),
            UnaryOp::Tilde => Op::Runtime(Call::BitNot),
            UnaryOp::TypeOf => Op::Runtime(Call::TypeOf),
            UnaryOp::Bang => Op::Not,
            UnaryOp::Void | UnaryOp::Delete => return self.undefined(),
        };
        self.emit(op, &[value])
    }

    /// `typeof x === "name"` and its variants.
    fn type_test(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Option<Value> {
        let negated = equality(op)?.1;
        let ((ExprKind::Unary(UnaryOp::TypeOf, operand), ExprKind::String(name))
        | (ExprKind::String(name), ExprKind::Unary(UnaryOp::TypeOf, operand))) = (&left.kind, &right.kind)
        else {
            return None;
        };
        let ty = match name.as_str()? {
            "undefined" => Type::UNDEFINED,
            "boolean" => Type::BOOLEAN,
            "number" => Type::NUMBER,
            "string" => Type::STRING,
            "symbol" => Type::SYMBOL,
            "bigint" => Type::BIGINT,
            "function" => Type::CALLABLE,
            "object" => Type::PLAIN_OBJECT | Type::NULL,
            _ => return None,
        };
        let value = self.typeof_operand(operand);
        let result = self.is(ty, value);
        Some(if negated { self.emit(Op::Not, &[result]) } else { result })
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        if let Some((call, negated)) = equality(op) {
            let result = self.equal(call, left, right);
            return if negated { self.emit(Op::Not, &[result]) } else { result };
        }
        let call = match op {
            BinaryOp::In => return self.runtime(Call::HasKeyed, &[right, left]),
            BinaryOp::InstanceOf => Call::InstanceOf,
            BinaryOp::Lt => Call::Less,
            BinaryOp::LtEq => Call::LessOrEqual,
            BinaryOp::Gt => Call::Greater,
            BinaryOp::GtEq => Call::GreaterOrEqual,
            BinaryOp::LShift => Call::ShiftLeft,
            BinaryOp::RShift => Call::ShiftRight,
            BinaryOp::ZeroFillRShift => Call::ShiftRightUnsigned,
            BinaryOp::Add => Call::Add,
            BinaryOp::Sub => Call::Subtract,
            BinaryOp::Mul => Call::Multiply,
            BinaryOp::Div => Call::Divide,
            BinaryOp::Mod => Call::Remainder,
            BinaryOp::Exp => Call::Exponentiate,
            BinaryOp::BitOr => Call::BitOr,
            BinaryOp::BitXor => Call::BitXor,
            BinaryOp::BitAnd => Call::BitAnd,
            _ => unreachable!("`{op}` is an equality, or short-circuits"),
        };
        self.runtime(call, &[left, right])
    }

    fn equal(&mut self, call: Call, left: Value, right: Value) -> Value {
        for (known, other) in [(right, left), (left, right)] {
            if let Some(constant @ (Constant::Undefined | Constant::Null)) = self.body.as_constant(known) {
                return self.is(if call == Call::LooseEqual { Type::NULLISH } else { constant.ty() }, other);
            }
        }
        self.runtime(call, &[left, right])
    }

    fn intrinsic(&mut self, name: &hir::Name, operands: &[Expr]) -> Value {
        let position = self.position;
        let operands: Vec<_> = operands.iter().map(|operand| self.expr(operand)).collect();
        self.position = position;
        match (&name[1..], &operands[..]) {
            ("call", [callee, this, arguments @ ..]) => self.invoke(*callee, *this, arguments),
            ("isEmpty", &[value]) => self.is(Type::EMPTY, value),
            ("empty", []) => self.empty(),
            ("isObject", &[value]) => self.is(Type::OBJECT, value),
            ("iteratorSymbol", []) => self.constant(Constant::Builtin(perry_abi::Builtin::SymbolIterator)),
            ("arrayConstructor", []) => self.constant(Constant::Builtin(perry_abi::Builtin::Array)),
            ("moduleRequire", []) => self.code.loader(Call::NewRequire, self.unit, &[]),
            ("moduleObject", []) => self.code.loader(Call::ModuleObject, self.unit, &[]),
            (name, _) => {
                if let Some(helper) = self.library_closure(name) {
                    let undefined = self.undefined();
                    return self.invoke(helper, undefined, &operands);
                }
                let is_named = |call: &&Call| {
                    call.signature().symbol["perry_".len()..].replace('_', "").eq_ignore_ascii_case(name)
                };
                let call = Call::ALL.iter().find(is_named).unwrap_or_else(|| panic!("there is no intrinsic ${name}"));
                self.runtime(*call, &operands)
            }
        }
    }
}

/// The call behind an equality operator, and whether to negate its answer.
fn equality(op: BinaryOp) -> Option<(Call, bool)> {
    match op {
        BinaryOp::EqEq => Some((Call::LooseEqual, false)),
        BinaryOp::NotEq => Some((Call::LooseEqual, true)),
        BinaryOp::EqEqEq => Some((Call::StrictEqual, false)),
        BinaryOp::NotEqEq => Some((Call::StrictEqual, true)),
        _ => None,
    }
}
