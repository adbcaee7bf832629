package dev.treadle.internal.control;

import dev.treadle.internal.config.JdkModules;
import dev.treadle.internal.os.ServiceThread;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/** One connection to the control socket, which carries one command. */
final class Session {
    private static final int MOST_OPTIONS = 64;
    private static final int LONGEST_MESSAGE = 2000;

    private final DataInputStream in;
    private final DataOutputStream wire;
    private final CountDownLatch finish = new CountDownLatch(1);

    Session(SocketChannel channel) {
        this.in = new DataInputStream(Channels.newInputStream(channel));
        this.wire = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(channel)));
    }

    void serve() throws IOException {
        try {
            if (in.readInt() != Protocol.VERSION) throw new IOException("it runs another version of Treadle");
            String name = in.readUTF();
            var request = new Request(readOptions(), wire, finish);
            ServiceThread.start("treadle-control-reader", this::awaitClient);
            wire.writeByte(Protocol.DATA);
            wire.writeInt(0);
            wire.flush();
            Commands.run(name, request);
            request.out().flush();
            wire.writeByte(Protocol.DONE);
            wire.flush();
        } catch (IOException | IllegalArgumentException | IllegalStateException e) {
            refuse(String.valueOf(e.getMessage()));
        } catch (RuntimeException | Error e) {
            refuse(JdkModules.describe(e)); // It must not reach the program's handler of uncaught exceptions.
        }
    }

    void refuse(String message) throws IOException {
        wire.writeByte(Protocol.FAILED);
        wire.writeUTF(message.substring(0, Math.min(message.length(), LONGEST_MESSAGE)));
        wire.flush();
    }

    private Map<String, String> readOptions() throws IOException {
        int count = in.readInt();
        if (count > MOST_OPTIONS) throw new IOException("a command takes at most " + MOST_OPTIONS + " options");
        Map<String, String> options = new HashMap<>();
        for (int i = 0; i < count; i++) options.put(in.readUTF(), in.readUTF());
        return options;
    }

    private void awaitClient() {
        try {
            var _ = in.read();
        } catch (IOException closed) {
            // That ends the command too.
        } finally {
            finish.countDown();
        }
    }
}
