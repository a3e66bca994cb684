"""Interactive folium maps that work offline."""
