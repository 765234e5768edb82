export class Store {}
export interface Settings { verbose: boolean }
export enum Level { Low, High }
