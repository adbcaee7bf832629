package dev.treadle.internal.control;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** One command's options and its way back to the client. */
public final class Request {
    private final Map<String, String> options;
    private final CountDownLatch finish;
    private final OutputStream out;

    Request(Map<String, String> options, DataOutputStream wire, CountDownLatch finish) {
        this.options = options;
        this.finish = finish;
        this.out = new BufferedOutputStream(new Frames(wire), Protocol.LARGEST_FRAME);
    }

    public String text(String name, String fallback) {
        return options.getOrDefault(name, fallback);
    }

    public long number(String name, long fallback) {
        String text = options.get(name);
        return text == null ? fallback : Long.parseLong(text);
    }

    public boolean flag(String name) {
        return Boolean.parseBoolean(options.get(name));
    }

    /** Returns the buffered stream to the client. It throws once the client has gone, and closing it only flushes. */
    public OutputStream out() {
        return out;
    }

    /** Waits for this long, and returns true; or returns false as soon as the client has gone or has had enough. */
    public boolean pause(Duration time) {
        try {
            return !finish.await(TimeUnit.NANOSECONDS.convert(time), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            return false; // Left set, the flag would close the channel.
        }
    }

    private static final class Frames extends OutputStream {
        private final DataOutputStream wire;

        Frames(DataOutputStream wire) {
            this.wire = wire;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            for (int sent = 0; sent < length; sent += Protocol.LARGEST_FRAME) {
                int size = Math.min(length - sent, Protocol.LARGEST_FRAME);
                wire.writeByte(Protocol.DATA);
                wire.writeInt(size);
                wire.write(bytes, offset + sent, size);
            }
            wire.flush();
        }
    }
}
