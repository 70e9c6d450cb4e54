declare const Socket: new (url: string, protocol: string) => WebSocket & { terminate?(): void };
export default Socket;
