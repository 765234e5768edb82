// Observables with operators, result types, and lazy sequences in the style of functional libraries.
const scale = Number(process.argv[2] ?? 1);
interface Observer<T> { next(value: T): void; complete(): void }
type Operator<A, B> = (source: Observable<A>) => Observable<B>;
class Observable<T> {
  private readonly start: (observer: Observer<T>) => void;
  constructor(start: (observer: Observer<T>) => void) { this.start = start; }
  static range(count: number): Observable<number> { return new Observable((observer) => { for (let i = 0; i < count; i++) observer.next(i); observer.complete(); }); }
  subscribe(observer: Partial<Observer<T>>): void { this.start({ next: () => {}, complete: () => {}, ...observer }); }
  pipe(...operators: Operator<any, any>[]): Observable<any> { return operators.reduce((source, operator) => operator(source), this as Observable<any>); }
}
const lift = <A, B>(make: (out: Observer<B>) => (value: A) => void): Operator<A, B> => (source) => new Observable((out) => source.subscribe({ next: make(out), complete: () => out.complete() }));
const map = <A, B>(f: (value: A) => B) => lift<A, B>((out) => (value) => out.next(f(value)));
const filter = <A>(keep: (value: A) => boolean) => lift<A, A>((out) => (value) => keep(value) && out.next(value));
const scan = <A, B>(f: (total: B, value: A) => B, start: B) => lift<A, B>((out) => { let total = start; return (value) => out.next((total = f(total, value))); });
const buffer = <A>(size: number) => lift<A, A[]>((out) => { let held: A[] = []; return (value) => { if (held.push(value) === size) { out.next(held); held = []; } }; });
const mergeMap = <A, B>(f: (value: A) => Observable<B>) => lift<A, B>((out) => (value) => f(value).subscribe({ next: (inner) => out.next(inner) }));

type Result<T> = { ok: true; value: T } | { ok: false; error: string };
const ok = <T>(value: T): Result<T> => ({ ok: true, value }), fail = (error: string): Result<never> => ({ ok: false, error });
const chain = <A, B>(f: (value: A) => Result<B>) => (result: Result<A>): Result<B> => (result.ok ? f(result.value) : result);
const flow = (...steps: ((value: any) => any)[]) => (input: unknown) => steps.reduce((value, step) => step(value), input);
const curry = (f: (...args: any[]) => any) => function curried(...args: any[]): any { return args.length >= f.length ? f(...args) : (...more: any[]) => curried(...args, ...more); };
const between = curry((low: number, high: number, value: number) => (value >= low && value <= high ? ok(value) : fail("out of range")));
const check = flow(ok, chain(between(10)(900)), chain((value: number) => (value % 7 ? ok(value / 2) : fail("unlucky"))));

let total = 0, failures = 0;
for (let round = 0; round < 500 * scale; round++) {
  Observable.range(2000).pipe(mergeMap((n: number) => Observable.range(n % 5)), scan((sum: number, n: number) => (sum * 3 + n + round) % 1000, 0), map(check),
    filter((result: Result<number>) => result.ok || (failures++, false)), buffer(4), map((group: { value: number }[]) => group.reduce((sum, { value }) => sum + value, 0))).subscribe({ next: (sum) => (total += sum) });
}
console.log(total, failures);
