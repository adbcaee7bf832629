package dev.treadle.bench;

import java.io.IOException;
import java.util.List;

/** How many steps of computing make a millisecond. The stock JDK measures it once, so that all peers do the same work. */
final class Calibration {
    private static final int MILLIS = 500;

    private static int stepsPerMillisecond;

    private Calibration() {}

    /** Call it before the peer is busy, since the first call does the measuring. */
    static void tell(PeerProcess peer, boolean smoke) throws IOException, InterruptedException {
        if (stepsPerMillisecond == 0) {
            peer.ask("pace", 0); // Waits for the peer to start, which would disturb the measurement.
            try (var jdk = new PeerProcess(Peer.JDK.prepare(Build.own(), List.of()))) {
                stepsPerMillisecond = Math.toIntExact(
                        jdk.ask("calibrate", Rows.scale(MILLIS, smoke)).result());
            }
        }
        peer.check("pace", stepsPerMillisecond, stepsPerMillisecond);
    }
}
