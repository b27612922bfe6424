// Replaces the dependencies of dockerode that serve only its own SSH client and BuildKit sessions, which are not used.
export {};
