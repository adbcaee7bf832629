import static dev.treadle.Go.go;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.CancelledException;
import dev.treadle.Channel;
import dev.treadle.Context;
import dev.treadle.Goroutine;
import dev.treadle.Select;
import dev.treadle.sync.WaitGroup;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/**
 * A chat room on loopback, with a goroutine for each connection and one that owns the list of members. Ctrl-C says goodbye
 * to everyone before the program ends.
 *
 * <pre>./treadle run examples/Chat.java 7000     # and in other terminals: nc 127.0.0.1 7000</pre>
 */
final class Chat {
    static final int LONGEST_LINE = 1000;
    static final int BACKLOG = 100;
    static final Duration FAREWELL = Duration.ofSeconds(2);

    record Member(String name, Socket socket, Channel<String> inbox) {}

    final Context.Cancellable open = Context.background().withCancel();
    final Channel<Member> arrivals = Channel.unbuffered();
    final Channel<Member> departures = Channel.unbuffered();
    final Channel<String> lines = Channel.unbuffered();
    final WaitGroup writers = new WaitGroup();
    final Set<Member> members = new HashSet<>(); // The room's goroutine alone uses it.

    void main(String[] args) throws IOException {
        var listener =
                new ServerSocket(args.length == 0 ? 0 : Integer.parseInt(args[0]), 0, InetAddress.getLoopbackAddress());
        Goroutine room = go(this::room);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            open.cancel();
            room.join();
            var _ = writers.await(FAREWELL);
        }));
        open.afterFunc(listener::close);
        IO.println("Listening on 127.0.0.1:" + listener.getLocalPort());
        try {
            for (int number = 1; ; number++) {
                var member = new Member("guest" + number, listener.accept(), Channel.buffered(BACKLOG));
                go(member.name(), () -> read(member));
            }
        } catch (SocketException e) {
            if (!open.isCancelled()) throw e;
        }
    }

    void room() {
        while (!open.isCancelled()) {
            Select.select(
                    arrivals.onReceiveDo(member -> {
                        members.add(member);
                        writers.go(() -> write(member));
                        tell(member.name() + " has joined");
                    }),
                    departures.onReceiveDo(member -> {
                        members.remove(member);
                        member.inbox().close();
                        tell(member.name() + " has left");
                    }),
                    lines.onReceiveDo(this::tell),
                    open.onDoneDo(() -> {}));
        }
        tell("The room is closing");
        members.forEach(member -> member.inbox().close());
    }

    /** Hangs up on a member who does not keep up, so that one slow reader cannot stall the room. */
    void tell(String line) {
        for (Member member : members) {
            if (!member.inbox().trySend(line)) go(member.socket()::close);
        }
    }

    void read(Member member) {
        try {
            arrivals.send(open, member);
            try {
                var in =
                        new BufferedReader(new InputStreamReader(member.socket().getInputStream(), UTF_8));
                var line = new StringBuilder();
                for (int next = in.read(); next >= 0; next = in.read()) {
                    if (!Character.isISOControl(next)) line.append((char) next); // Others' terminals get only text.
                    if (next != '\n' && line.length() < LONGEST_LINE) continue;
                    lines.send(open, member.name() + ": " + line);
                    line.setLength(0);
                }
            } catch (IOException hungUp) {
                // A member who vanishes has left too.
            }
            departures.send(open, member);
        } catch (CancelledException closing) {
            // The room says goodbye.
        }
    }

    static void write(Member member) {
        try (Socket socket = member.socket()) {
            for (String line : member.inbox()) socket.getOutputStream().write((line + "\n").getBytes(UTF_8));
        } catch (IOException hungUp) {
            // Its reader tells the room.
        }
    }
}
