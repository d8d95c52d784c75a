// A Socket.IO server that acknowledges each message with its text.
const { Server } = require("socket.io");

const http = require("http").createServer().listen(8000, "127.0.0.1");
new Server(http).on("connection", (socket) => socket.on("echo", (text, reply) => reply(text)));
