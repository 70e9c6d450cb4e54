// What "#websocket" is everywhere but in Node.js, where package.json makes it the ws package.
export default globalThis.WebSocket;
