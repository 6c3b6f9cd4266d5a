package dev.tidemark.fingerprint;

import dev.tidemark.row.Bytes;
import dev.tidemark.row.Tuple;
import java.util.List;

/** Packs some of a row's values again, each in its canonical {@link Form}. */
public final class Canon {
    private final int[] places;
    private final Form[] forms;

    /** {@code forms} has one for each of a row's columns. */
    public Canon(List<Integer> places, List<Form> forms) {
        this.places = places.stream().mapToInt(Integer::intValue).toArray();
        this.forms = places.stream().map(forms::get).toArray(Form[]::new);
    }

    public void add(Tuple row, Bytes out) {
        for (int value = 0; value < places.length; value++) {
            int length = row.length(places[value]);
            int header = out.size();
            out.addInt(length);
            if (length > 0) {
                int start = row.start(places[value]);
                forms[value].add(row.data(), start, start + length, out);
                out.setInt(header, out.size() - header - Integer.BYTES);
            }
        }
    }
}
