package dev.tidemark.postgres.wire;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * A socket that can read in few large gulps, beneath TLS. The server sends each change by itself. If the reader is
 * always waiting, every send wakes it and becomes a packet, which costs the server several times what decoding does. With
 * a pause after each short read, sends merge in the kernel instead.
 */
public final class PacedSocket extends Socket {
    private static final int RECEIVE_BUFFER = Integer.getInteger("rb", 256) << 10;
    private static final long PAUSE =
            Duration.ofMillis(Integer.getInteger("pause", 5)).toNanos();
    private static final int SHORT = Integer.getInteger("short", 64) << 10;
    private static final ThreadLocal<PacedSocket> LAST = new ThreadLocal<>();

    private @Nullable Gulps gulps;
    private boolean paced;

    /** The socket that the driver last made on this thread, if any. */
    static @Nullable PacedSocket takeLast() {
        PacedSocket last = LAST.get();
        LAST.remove();
        return last;
    }

    /** Pausing adds latency, so it is for a reader that is behind. */
    void pace(boolean on) {
        paced = on;
    }

    boolean hasBuffered() {
        return gulps != null && gulps.at < gulps.end;
    }

    @Override
    public InputStream getInputStream() throws IOException {
        if (gulps == null) {
            gulps = new Gulps(super.getInputStream());
        }
        return gulps;
    }

    private final class Gulps extends InputStream {
        private final InputStream in;
        private final byte[] buffer = new byte[128 << 10];
        private int at;
        private int end;

        Gulps(InputStream in) {
            this.in = in;
        }

        @Override
        public int read() throws IOException {
            return fill() ? buffer[at++] & 0xff : -1;
        }

        @Override
        public int read(byte[] into, int from, int length) throws IOException {
            if (!fill()) {
                return -1;
            }
            int count = Math.min(length, end - at);
            System.arraycopy(buffer, at, into, from, count);
            at += count;
            return count;
        }

        private boolean fill() throws IOException {
            if (at >= end) {
                if (paced && end < SHORT) {
                    LockSupport.parkNanos(PAUSE);
                }
                end = in.read(buffer);
                at = 0;
            }
            return end > 0;
        }

        @Override
        public int available() throws IOException {
            return at < end ? end - at : in.available();
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }

    /** For the driver, which only asks for unconnected sockets. */
    public static final class Factory extends SocketFactory {
        @Override
        public Socket createSocket() throws IOException {
            PacedSocket socket = new PacedSocket();
            socket.setReceiveBufferSize(RECEIVE_BUFFER);
            LAST.set(socket);
            return socket;
        }

        @Override
        public Socket createSocket(String host, int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(String host, int port, InetAddress local, int localPort) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(InetAddress host, int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
            throw new UnsupportedOperationException();
        }
    }
}
