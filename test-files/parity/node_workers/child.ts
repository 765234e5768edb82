process.on("message", (message) => process.send({ ...message, argument: process.argv[2], connected: process.connected }));
