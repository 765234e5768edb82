// What a gated `require` gives when the program has none of its words.

export = {};
