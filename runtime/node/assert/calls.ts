// The text of the program's assertions, by `path:line`, each after the column where it starts. The compiler fills this in.

export = {} as Record<string, [column: number, text: string][] | undefined>;
