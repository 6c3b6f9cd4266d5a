package dev.tidemark.view;

/** Contents of which several processes can have the same view. */
public interface Shareable extends Contents {

    /** Names one of its own views, for as long as that is open. */
    String share(View view);

    /** As {@link #view}, at the moment of a shared one. */
    View join(String shared, int workers);
}
