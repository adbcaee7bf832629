package dev.treadle.internal.os;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.treadle.internal.jdk.NativeCall;
import dev.treadle.internal.jdk.NativeMemory;
import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Asks Linux what a TCP connection is doing. A read that waits for a client's next request and one that waits for a
 * server's answer have the same stack, but only the second is on a connection that this side opened, and spoke on last.
 */
public final class TcpSockets {
    private static final int AF_INET = 2;
    private static final int AF_INET6 = 10;
    private static final int IPPROTO_TCP = 6;
    private static final int TCP_INFO = 11;
    private static final String LISTENING = "0A";

    // Offsets in struct tcp_info, which only ever grows at its end.
    private static final int MILLIS_SINCE_SENT = 44;
    private static final int MILLIS_SINCE_RECEIVED = 52;
    private static final int DATA_SEGMENTS_IN = 152;
    private static final int DATA_SEGMENTS_OUT = 156;
    private static final int BUFFER_BYTES = 160;

    private static final MemorySegment GET_SOCKET_NAME = NativeCall.inLibc("getsockname");
    private static final MemorySegment GET_PEER_NAME = NativeCall.inLibc("getpeername");
    private static final MemorySegment GET_OPTION = NativeCall.inLibc("getsockopt");

    private final BitSet listeningPorts = new BitSet();

    /** One connection. It awaits a reply if this side opened it and has sent something since it last received. */
    public record Connection(int peerPort, boolean awaitsReply) {}

    /** Notes which ports have listeners now. The kernel lists those first, so the connections need not be read. */
    public TcpSockets() {
        for (String table : List.of("/proc/self/net/tcp", "/proc/self/net/tcp6")) {
            try (var lines = new BufferedReader(new FileReader(table, US_ASCII))) {
                var _ = lines.readLine();
                for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                    // "number: address:port address:port state ..."
                    String[] fields = line.strip().split(" ", 5);
                    if (fields.length < 4 || !fields[3].equals(LISTENING)) break;
                    listeningPorts.set(Integer.parseInt(fields[1].substring(fields[1].indexOf(':') + 1), 16));
                }
            } catch (IOException | NumberFormatException e) {
                // There may be no IPv6.
            }
        }
    }

    /** Returns null unless the descriptor is a TCP connection. */
    public @Nullable Connection describe(int descriptor) {
        long buffer = NativeMemory.allocate(BUFFER_BYTES + Integer.BYTES);
        try {
            int local = port(GET_SOCKET_NAME, descriptor, buffer);
            int peer = port(GET_PEER_NAME, descriptor, buffer);
            if (local < 0 || peer < 0) return null;
            if (listeningPorts.get(local)) return new Connection(peer, false);
            long length = buffer + BUFFER_BYTES;
            NativeMemory.putInt(length, BUFFER_BYTES);
            int error = (int) NativeCall.call(GET_OPTION, descriptor, IPPROTO_TCP, TCP_INFO, buffer, length, 0);
            if (error != 0 || NativeMemory.getInt(length) < BUFFER_BYTES) return null;
            return new Connection(peer, spokeLast(buffer));
        } finally {
            NativeMemory.free(buffer);
        }
    }

    private static boolean spokeLast(long info) {
        int sent = NativeMemory.getInt(info + DATA_SEGMENTS_OUT);
        int received = NativeMemory.getInt(info + DATA_SEGMENTS_IN);
        if (sent == 0 || received == 0) return sent > 0;
        int order = Integer.compareUnsigned(
                NativeMemory.getInt(info + MILLIS_SINCE_SENT), NativeMemory.getInt(info + MILLIS_SINCE_RECEIVED));
        // The kernel's clock ticks in milliseconds. Within one tick, an even exchange counts as finished.
        return order == 0 ? sent != received : order < 0;
    }

    private static int port(MemorySegment function, int descriptor, long buffer) {
        NativeMemory.putInt(buffer + BUFFER_BYTES, BUFFER_BYTES);
        if ((int) NativeCall.call(function, descriptor, buffer, buffer + BUFFER_BYTES, 0, 0, 0) != 0) return -1;
        // A family in the machine's byte order, and then a port in the network's.
        ByteBuffer head = ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.nativeOrder());
        int family = head.putInt(0, NativeMemory.getInt(buffer)).getChar(0);
        return family == AF_INET || family == AF_INET6
                ? head.order(ByteOrder.BIG_ENDIAN).getChar(2)
                : -1;
    }
}
