const drawPanels = drawPatients;
